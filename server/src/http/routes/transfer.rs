//! Import and export.

use crate::http::error::{ApiError, Reply};
use crate::http::extract::{Json, Query, header};
use crate::http::routing::{Routes, route_list};
use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use cuecard::api::{ImportQuery, ImportReport};
use cuecard_service::Service;
use cuecard_service::transfer::{self, Access, MAX_FILE_BYTES, Upload, nekobot};
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use std::time::Duration;
use tokio::time::timeout;

/// How long a client may pause while it sends a file.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// How long a body that is announced as too large for anything but an export has to start as one.
const MAX_WAIT_FOR_EXPORT: Duration = Duration::from_secs(3);

pub fn routes() -> Routes {
    route_list![import_file, export_all]
}

/// Import hooks, a character card, a lorebook or an export, told apart by content
#[utoipa::path(post, path = "/api/import", params(ImportQuery), responses((status = 200, body = ImportReport)),
    request_body(content = String, content_type = "application/octet-stream", description = "The file"))]
async fn import_file(
    State(service): State<Service>,
    Query(query): Query<ImportQuery>,
    headers: HeaderMap,
    body: Body,
) -> Reply<ImportReport> {
    let announced = header(&headers, "content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    let mut pieces = body.into_data_stream();
    let upload = receive(&mut pieces, announced).await;
    let upload = upload.inspect_err(|_| crate::http::bodies::discard(Body::from_stream(pieces)))?;
    Ok(Json(upload.import(&service, query).await?))
}

async fn receive(pieces: &mut BodyDataStream, announced: u64) -> Result<Upload, ApiError> {
    let too_large = || ApiError::too_large((MAX_FILE_BYTES >> 20) as usize);
    let mut piece = if announced > MAX_FILE_BYTES {
        timeout(MAX_WAIT_FOR_EXPORT, next_piece(pieces)).await.map_err(|_| too_large())??
    } else {
        next_piece(pieces).await?
    };
    let may_be_an_export = piece.as_deref().is_some_and(transfer::may_start_an_export);
    let mut upload = Upload::begin().await;
    while let Some(bytes) = piece {
        if !may_be_an_export && announced.max(upload.size() + bytes.len() as u64) > MAX_FILE_BYTES {
            return Err(too_large());
        }
        upload = upload.append(bytes).await?;
        piece = next_piece(pieces).await?;
    }
    Ok(upload)
}

async fn next_piece(pieces: &mut BodyDataStream) -> Result<Option<Bytes>, ApiError> {
    let piece = timeout(MAX_PAUSE, pieces.next()).await.map_err(|_| ApiError::cut_off())?;
    piece.transpose().map_err(|_| ApiError::cut_off())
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

/// Export everything but keys and secrets
#[utoipa::path(get, path = "/api/export", params(ExportQuery), responses((status = 200, body = Object)))]
async fn export_all(State(service): State<Service>, Query(query): Query<ExportQuery>) -> Result<Response, ApiError> {
    let (name, body) = match query.format {
        Some(Format::Nekobot) => ("hooks.json", format!("{:#}", nekobot::hooks(&service.library()).0).into()),
        _ => {
            // An error after the first byte breaks the connection, so that half an export cannot pass for a whole one.
            let pieces = transfer::export(&service, Access::Public).await?;
            (
                "cuecard.json",
                Body::from_stream(pieces.inspect_err(|error| tracing::error!("an export failed: {error}"))),
            )
        }
    };
    let attachment = format!("attachment; filename=\"{name}\"");
    Ok(([(CONTENT_TYPE, "application/json"), (CONTENT_DISPOSITION, &attachment)], body).into_response())
}
