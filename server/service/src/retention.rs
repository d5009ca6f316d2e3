//! Keeps the database bounded. Each function does a little, and says whether there may be more to do.

use crate::editing::Edit;
use crate::error::Result;
use crate::library::{Library, Secret};
use crate::service::Service;
use chrono::TimeDelta;
use cuecard::engine::clock;
use cuecard::model::{Action, Time};
use cuecard_store::tables::retention::{self, Sweep};
use std::collections::HashSet;
use std::time::Duration;

/// An import stores secrets a moment before the hooks that name them.
const SECRET_GRACE: Duration = Duration::from_secs(3);

pub async fn limit_history(service: &Service) -> Result<bool> {
    sweep(service, retention::surplus_history(service.library().settings.retention_rows)).await
}

pub async fn limit_jobs(service: &Service) -> Result<bool> {
    let surplus = service.store.read(retention::surplus_jobs(service.library().settings.retention_rows)).await?;
    sweep(service, surplus).await
}

pub async fn expire_history(service: &Service) -> Result<bool> {
    let limit = days_ago(service.library().settings.retention_days);
    sweep(service, retention::old_history(limit, clock::now())).await
}

pub async fn expire_transcripts(service: &Service) -> Result<bool> {
    sweep(service, retention::old_transcripts(days_ago(service.library().settings.transcript_days))).await
}

fn days_ago(days: u32) -> Time {
    clock::now() - TimeDelta::days(days.min(36_500).into())
}

/// Takes the sweeps in order, since one may leave rows for the next.
async fn sweep(service: &Service, sweeps: Vec<Sweep>) -> Result<bool> {
    let mut may_be_more = false;
    for sweep in sweeps {
        let found = service.store.read(sweep.find()).await?;
        if let Some(removal) = sweep.remove(&found) {
            service.store.write(removal).await?;
            may_be_more |= found.may_be_more();
        }
    }
    Ok(may_be_more)
}

/// Deletes the webhook secrets that have been replaced or edited out.
pub async fn drop_unused_secrets(service: &Service) -> Result<bool> {
    let suspects = unneeded(service, unnamed_secrets(&service.library())).await?;
    if suspects.is_empty() || service.stopping.run_until_cancelled(tokio::time::sleep(SECRET_GRACE)).await.is_none() {
        return Ok(false);
    }
    // A save that names one of them from here on makes this edit conflict, which leaves it to the next round.
    let mut edit = Edit::begin(service).await?;
    for reference in unneeded(service, suspects).await? {
        edit.remove::<Secret>(&reference);
    }
    edit.commit().await?;
    Ok(false)
}

/// The references of the secrets that no hook or workflow names.
fn unnamed_secrets(library: &Library) -> Vec<String> {
    let mut references: HashSet<String> = library.secrets.iter().map(|held| held.reference.clone()).collect();
    if !references.is_empty() {
        for action in library.actions() {
            if let Action::Webhook { secret, .. } = action {
                references.remove(secret);
            }
        }
    }
    references.into_iter().collect()
}

async fn unneeded(service: &Service, references: Vec<String>) -> Result<Vec<String>> {
    let mut unneeded = Vec::new();
    for reference in references {
        if !service.store.read(retention::needs_secret(&reference)).await? {
            unneeded.push(reference);
        }
    }
    Ok(unneeded)
}

#[cfg(test)]
mod tests;
