//! The server's side of a page: the HTML document, rendered with all the data that its views ask for.

use crate::{
    App,
    tab::{Seed, Tab},
};
use cuecard::Lang;
use futures::future::{BoxFuture, join_all};
use leptos::prelude::*;
use leptos_router::location::RequestUrl;
use std::{sync::Arc, time::UNIX_EPOCH};

/// The longest chain of dependent loads that the server resolves. The browser fetches the rest.
const MAX_ROUNDS: usize = 5;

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

impl Visit {
    fn preference(&self, name: &str) -> Option<&str> {
        self.cookies
            .split(';')
            .find_map(|cookie| cookie.trim().strip_prefix("cuecard_")?.strip_prefix(name)?.strip_prefix('='))
    }

    fn seed(&self, url: &str) -> Seed {
        let mut languages = self.preference("lang").into_iter().chain(self.languages.split(','));
        let known = languages.find_map(|tag| match tag.trim().get(..2)?.to_ascii_lowercase().as_str() {
            "zh" => Some(Lang::Zh),
            "en" => Some(Lang::En),
            _ => None,
        });
        // Leptos puts a placeholder origin before the path.
        let url = url
            .split_once("://")
            .filter(|_| !url.starts_with('/'))
            .map_or(url, |(_, rest)| rest.trim_start_matches(|c| c != '/'));
        Seed {
            url: url.into(),
            lang: known.unwrap_or_default(),
            theme: self
                .preference("theme")
                .filter(|theme| ["light", "dark"].contains(theme))
                .unwrap_or_default()
                .into(),
            muted: self.preference("muted") == Some("true"),
            utc_offset: self.preference("offset").and_then(|minutes| minutes.parse::<i16>().ok()).unwrap_or(0).into(),
            now: UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64),
            ..Seed::default()
        }
    }
}

struct Rendering {
    title: String,
    body: String,
    wanted: Vec<String>,
}

fn render(seed: &Seed) -> Rendering {
    let owner = Owner::new();
    let rendering = owner.with(|| {
        let tab = Tab::open(seed.clone());
        let body = App().into_view().to_html();
        Rendering { title: tab.title.get_untracked(), body, wanted: tab.wanted.get_value() }
    });
    owner.cleanup();
    rendering
}

/// Renders, fetches what the views asked for, and renders again until they ask for nothing more. Unlike nested
/// `Suspense`, this lets a load sit anywhere, and adds nothing to the WASM.
async fn settle(visit: &Visit, seed: &mut Seed) -> Rendering {
    let mut rendering = render(seed);
    for _ in 0..MAX_ROUNDS {
        if rendering.wanted.is_empty() {
            break;
        }
        let answers = join_all(rendering.wanted.iter().map(|path| (visit.get)(path.clone()))).await;
        seed.answers.extend(rendering.wanted.into_iter().zip(answers));
        rendering = render(seed);
    }
    rendering
}

/// The HTML document around the app.
pub fn shell(options: LeptosOptions) -> impl IntoView {
    let (visit, url) = (use_context::<Visit>(), use_context::<RequestUrl>());
    Suspend::new(async move {
        let Some((visit, url)) = visit.zip(url) else { return ().into_any() };
        let mut seed = visit.seed(url.as_ref());
        let Rendering { title, body, .. } = settle(&visit, &mut seed).await;
        let json = serde_json::to_string(&seed).unwrap_or_default().replace('<', "\\u003c");
        let document = view! {
            <!DOCTYPE html>
            <html lang=seed.lang.pick("en", "zh-CN") data-theme=seed.theme>
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title inner_html=crate::ui::escape(&title)></title>
                    <link rel="icon" href="/favicon.svg" type="image/svg+xml" />
                    <link rel="stylesheet" href="/pkg/cuecard.css" />
                    <script id="seed" type="application/json" inner_html=json></script>
                    <HydrationScripts options />
                </head>
                <body inner_html=body></body>
            </html>
        };
        document.into_any()
    })
}
