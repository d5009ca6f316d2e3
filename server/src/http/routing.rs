//! How a file of routes lists its handlers. A handler's attribute gives both its route and its OpenAPI entry.

use cuecard_service::Service;
use utoipa_axum::router::OpenApiRouter;

pub type Routes = OpenApiRouter<Service>;

macro_rules! route_list {
    ($($handler:ident),* $(,)?) => {
        $crate::http::routing::Routes::new()$(.routes(utoipa_axum::routes!($handler)))*
    };
}

pub(crate) use route_list;
