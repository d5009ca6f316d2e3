//! The Settings page.

use crate::prelude::*;

pub fn page() -> AnyView {
    view! { <Header title=tr("Settings", "设置") /> }.into_any()
}
