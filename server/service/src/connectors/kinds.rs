//! The platforms that there are. A new one is named here.

use super::platform::Description;
use super::{onebot, telegram};
use cuecard::api::ConnectorKind;

pub fn describe(kind: ConnectorKind) -> &'static Description {
    match kind {
        ConnectorKind::Onebot => &onebot::DESCRIPTION,
        // The enum is non-exhaustive, so the compiler cannot point out a kind that is missing here.
        _ => &telegram::DESCRIPTION,
    }
}
