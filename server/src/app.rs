//! What every request and worker shares.

use crate::{http::sign_in::Attempts, outward::Clients, prelude::*, store::Library, store::Store};
use cuecard::Registry;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

#[derive(Clone)]
pub struct App(pub Arc<Shared>);

pub struct Shared {
    pub store: Store,
    pub registry: Registry,
    pub admin_token: String,
    pub clients: Clients,
    pub sign_ins: Attempts,
    pub stopping: CancellationToken,
    /// Work that outlives its request, and that a shutdown waits for.
    pub tasks: TaskTracker,
}

impl std::ops::Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl axum::extract::FromRequestParts<App> for App {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(_: &mut axum::http::request::Parts, app: &App) -> Result<Self, Self::Rejection> {
        Ok(app.clone())
    }
}

impl App {
    pub fn new(store: Store, registry: Registry, admin_token: String, clients: Clients) -> Self {
        let (sign_ins, stopping, tasks) = Default::default();
        Self(Arc::new(Shared { store, registry, admin_token, clients, sign_ins, stopping, tasks }))
    }

    pub fn library(&self) -> Arc<Library> {
        self.store.library()
    }

    /// Validates a hook or a workflow against this server's custom actions and workflows.
    pub fn check<T>(&self, read: validate::Reader<T>, json: &Value) -> validate::Checked<T> {
        let library = self.library();
        check(&self.registry, &|key| library.workflow(key).is_some(), read, json)
    }
}

pub fn check<T>(
    registry: &Registry,
    has_workflow: &dyn Fn(&str) -> bool,
    read: validate::Reader<T>,
    json: &Value,
) -> validate::Checked<T> {
    let is_custom_action = &|name: &str| registry.names().any(|known| known == name);
    read(json, &validate::Context { is_custom_action, has_workflow, thorough: true })
}

#[cfg(test)]
mod tests;
