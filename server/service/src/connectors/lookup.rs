//! Finds a stored connector by its id.

use crate::error::{Error, Result};
use crate::library::Library;
use cuecard::api::Connector;

pub const NO_SUCH_CONNECTOR: Error = Error::NotFound("Connector", "该接入");

pub fn stored(library: &Library, id: &str) -> Result<Connector> {
    library.connectors.get(id).map(|connector| Connector::clone(connector)).ok_or(NO_SUCH_CONNECTOR)
}
