//! Which node runs each connector, and how that is going.

use crate::column::{Micros, json};
use crate::{Query, Statement};
use cuecard::Problem;
use cuecard::api::ConnectorStatus;
use cuecard::model::Time;
use postgres_from_row::FromRow;
use serde::{Deserialize, Serialize};

/// What the node that runs a connector knows of it, stored so that every node can tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub status: ConnectorStatus,
    pub error: Option<Problem>,
    pub account: String,
    pub notices: Vec<Problem>,
}

pub struct Lease {
    pub held_until: Time,
    pub health: Health,
}

/// Reads the lease, which is `None` if no node holds it.
pub fn get(connector_id: &str, now: Time) -> impl Query<Output = Option<Lease>> + use<> {
    #[derive(Deserialize, FromRow)]
    struct Row {
        held_until: Micros,
        health: String,
    }
    let lease = |row: Row| Lease {
        held_until: row.held_until.0,
        health: serde_json::from_str(&row.health).unwrap_or_default(),
    };
    let text = "SELECT held_until, health FROM connector_leases WHERE connector_id = ? AND held_until > ?";
    sql!(text, connector_id, now).first().map(move |row: Option<Row>| row.map(lease))
}

/// Takes the lease. Changes no row if another holder has it beyond `expired_by`.
pub fn take(connector_id: &str, holder: i64, until: Time, expired_by: Time) -> Statement {
    let text = "INSERT INTO connector_leases VALUES (?1, ?2, ?3, '') ON CONFLICT (connector_id) DO UPDATE
        SET holder = ?2, held_until = ?3, health = '' WHERE connector_leases.held_until <= ?4";
    sql!(text, connector_id, holder, until, expired_by)
}

/// Extends the lease and stores the health. Changes no row if the lease has gone to another holder.
pub fn renew(connector_id: &str, holder: i64, until: Time, health: &Health) -> Statement {
    let text = "UPDATE connector_leases SET held_until = ?, health = ? WHERE connector_id = ? AND holder = ?";
    sql!(text, until, json(health), connector_id, holder)
}

pub fn release(connector_id: &str, holder: i64) -> Statement {
    sql!("DELETE FROM connector_leases WHERE connector_id = ? AND holder = ?", connector_id, holder)
}

/// Clears the stored health after a change of address or token, so that the old error is not shown for the new
/// settings.
pub fn forget_health(connector_id: &str) -> Statement {
    sql!("UPDATE connector_leases SET health = '' WHERE connector_id = ?", connector_id)
}
