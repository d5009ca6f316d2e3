//! What depends on a stored thing, and the things that were deleted and can still be brought back.

use crate::model::Time;
use macro_rules_attribute::apply;

/// A kind of thing that users set up.
#[apply(word!)]
pub enum ThingKind {
    #[default]
    Hook,
    Workflow,
    Character,
    WorldBook,
    Group,
    Model,
    Connector,
    Key,
    /// The id is that of the setting, such as `helper_model_id`.
    Setting,
}

/// Names one stored thing.
#[apply(wire!)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct ThingQuery {
    pub kind: ThingKind,
    pub id: String,
}

#[apply(wire!)]
pub struct Dependant {
    pub kind: ThingKind,
    pub id: String,
    pub name: String,
}

/// The answer of `GET /api/dependants`.
#[apply(wire!)]
pub struct DependantList {
    /// The first 50.
    pub dependants: Vec<Dependant>,
    pub total: u64,
}

#[apply(wire!)]
pub struct DeletedThing {
    pub kind: ThingKind,
    pub id: String,
    pub name: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String, format = DateTime))]
    pub deleted_at: Time,
}

impl DeletedThing {
    /// For how long it can be brought back.
    pub const DAYS_KEPT: i64 = 7;
}

/// The answer of `GET /api/deleted`, newest first.
#[apply(wire!)]
pub struct DeletedList {
    pub deleted: Vec<DeletedThing>,
    pub total: u64,
}
