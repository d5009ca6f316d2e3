//! The few macros that keep the wire types and the two languages short to write.

/// Everything a struct needs to cross the wire. Absent fields take their defaults.
macro_rules! wire {
    ($item:item) => {
        #[derive(Clone, Debug, PartialEq, smart_default::SmartDefault, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[serde(default)]
        #[non_exhaustive]
        $item
    };
}

/// Everything a field-less enum needs to cross the wire as a snake_case word.
macro_rules! word {
    ($item:item) => {
        #[derive(
            Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
        )]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        $item
    };
}

/// Builds one of this crate's non-exhaustive structs from its defaults and the fields given.
///
/// ```
/// let request = cuecard::make!(cuecard::api::TurnRequest { character_id: "mochi".into(), message: "hi".into() });
/// assert_eq!(request.channel, "");
/// ```
#[macro_export]
macro_rules! make {
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
    ($($name:ident)::+ { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut made = <$($name)::+ as ::core::default::Default>::default();
        $(made.$field = $crate::make!(@value $field $($value)?);)*
        made
    }};
}

/// Formats one sentence in English and in Chinese.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    ($en:literal, $zh:literal $(,)?) => {
        $crate::Message { en: format!($en), zh: format!($zh) }
    };
}
