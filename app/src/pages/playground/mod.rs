//! The Playground page.

use crate::prelude::*;

pub fn page() -> AnyView {
    view! { <Header title=tr("Playground", "演练场") /> }.into_any()
}
