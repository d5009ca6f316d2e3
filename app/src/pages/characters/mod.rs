//! The Characters page.

use crate::prelude::*;

pub fn list() -> AnyView {
    view! { <Header title=tr("Characters", "角色") /> }.into_any()
}

pub fn detail(id: String) -> AnyView {
    view! { <Header title=id /> }.into_any()
}
