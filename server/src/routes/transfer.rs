//! Import and export.

use super::prelude::*;
use crate::{export, import};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};

pub fn routes() -> Routes {
    route_list![import_file, export_all]
}

/// Import hooks, a character card, a lorebook or an export, told apart by content
#[utoipa::path(post, path = "/api/import", params(ImportQuery), responses((status = 200, body = ImportReport)),
    request_body(content = String, content_type = "application/octet-stream", description = "The file"))]
async fn import_file(app: App, Query(query): Query<ImportQuery>, Raw(file): Raw) -> Reply<ImportReport> {
    let (dry_run, reader) = (query.dry_run, app.clone());
    let read = move || import::Source::read(&file, &query.name)?.check(&reader.registry, Some(&reader.library()));
    let bundle = tokio::task::spawn_blocking(read).await.map_err(Failure::internal)??;
    import::apply(&app.store, bundle, dry_run, false).await.map(Json)
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Cuecard,
    Nekobot,
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct ExportQuery {
    /// `nekobot` answers NekoBot's `hooks.json`.
    #[param(inline)]
    format: Option<Format>,
}

/// Export everything but keys, settings and secrets
#[utoipa::path(get, path = "/api/export", params(ExportQuery), responses((status = 200, body = Object)))]
async fn export_all(app: App, Query(query): Query<ExportQuery>) -> Result<Response> {
    let (name, text) = match query.format {
        Some(Format::Nekobot) => ("hooks.json", format!("{:#}", export::nekobot::hooks(&app.library()).0)),
        _ => ("cuecard.json", app.store.read(|tx| export::whole(tx, false)).await?),
    };
    let attachment = format!("attachment; filename=\"{name}\"");
    Ok(([(CONTENT_TYPE, "application/json"), (CONTENT_DISPOSITION, &attachment)], text).into_response())
}
