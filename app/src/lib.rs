//! Cuecard's admin: Leptos views, rendered on the server and hydrated in the browser.
#![recursion_limit = "512"]

use futures::future::BoxFuture;
use leptos::prelude::*;
use std::sync::Arc;

/// The first segment of each page's path. The server answers 404 for any other.
pub const PAGES: &[&str] = &["", "login", "hooks", "activity", "characters", "workflows", "playground", "settings"];

/// What the server provides, as context, to the rendering of one page.
#[derive(Clone)]
pub struct Visit {
    /// Answers a GET of the REST API in-process: the status and the body.
    pub get: Arc<dyn Fn(String) -> BoxFuture<'static, (u16, String)> + Send + Sync>,
    /// The request's `Cookie` header.
    pub cookies: String,
    /// The request's `Accept-Language` header.
    pub languages: String,
}

/// The HTML document around the app.
pub fn shell(options: LeptosOptions) -> impl IntoView {
    view! {
        <!DOCTYPE html>
        <html>
            <head>
                <meta charset="utf-8" />
                <link rel="stylesheet" href="/pkg/cuecard.css" />
                <HydrationScripts options />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}

#[component]
pub fn App() -> impl IntoView {
    view! { <main>"Cuecard"</main> }
}
