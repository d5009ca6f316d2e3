//! The recipes and the demo that ship with Cuecard, in the page's language.

use crate::prelude::*;

fn list(json: Value) -> Vec<Value> {
    if let Value::Array(items) = json { items } else { Vec::new() }
}

/// Each has an `id`, a `title`, a `description` and its `hook`.
pub fn recipes() -> Vec<Value> {
    let json = tr(include_str!("../../content/recipes.en.json"), include_str!("../../content/recipes.zh.json"));
    list(json.parse().unwrap_or_default())
}

/// A bundle for `/api/import`.
pub fn demo() -> Value {
    tr(include_str!("../../content/demo.en.json"), include_str!("../../content/demo.zh.json"))
        .parse()
        .unwrap_or_default()
}

/// Events that set off the demo's hooks. Each has a `label` and its `event`.
pub fn samples() -> Vec<Value> {
    list(demo()["samples"].take())
}

/// Imports the demo, or shows why not.
pub async fn load_demo() {
    report(api::post("/api/import", &demo()).await);
    reload_all();
}
