//! The types of columns. Both databases hold only integers and text, and no column is ever null.

use cuecard::model::Time;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use std::error::Error;
use tokio_postgres::types::{FromSql, Type};

/// The time of something that does not expire.
pub const NEVER: i64 = i64::MAX;

/// A time, stored as microseconds since 1970.
#[derive(Clone, Copy)]
pub struct Micros(pub Time);
/// A truth value, stored as 0 or 1.
#[derive(Clone, Copy)]
pub struct Flag(pub bool);
/// A value that is stored as JSON.
pub struct Json<T>(pub T);
/// A field-less enum that is stored by its name on the wire.
#[derive(Clone, Copy)]
pub struct Word<T>(pub T);

/// Lets both databases' row mappers read a type from the integer or text that stands for it.
macro_rules! column {
    ($column:ty $(where $generic:ident)?, from $stored:ty, $convert:expr) => {
        impl<'de $(, $generic: DeserializeOwned)?> Deserialize<'de> for $column {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let convert: fn($stored) -> serde_json::Result<Self> = $convert;
                convert(<$stored>::deserialize(deserializer)?).map_err(D::Error::custom)
            }
        }

        impl<'a $(, $generic: DeserializeOwned)?> FromSql<'a> for $column {
            fn from_sql(kind: &Type, raw: &'a [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
                let convert: fn($stored) -> serde_json::Result<Self> = $convert;
                Ok(convert(<$stored>::from_sql(kind, raw)?)?)
            }

            fn accepts(kind: &Type) -> bool {
                <$stored as FromSql>::accepts(kind)
            }
        }
    };
}

column!(Micros, from i64, |micros| Ok(Self(time(micros))));
column!(Flag, from i64, |number| Ok(Self(number != 0)));
column!(Json<T> where T, from String, |text| serde_json::from_str(&text).map(Self));
column!(Word<T> where T, from String, |text| serde_json::from_value(text.into()).map(Self));

/// [`NEVER`] reads as the latest time that there is.
pub fn time(micros: i64) -> Time {
    Time::from_timestamp_micros(micros).unwrap_or(Time::MAX_UTC)
}

/// Serialises a value. That cannot fail for Cuecard's own types.
pub fn json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

pub fn word(value: &impl Serialize) -> String {
    json(value).trim_matches('"').into()
}
