//! The envelopes of characters, world books, workflows and groups.

use crate::{Problem, model::*};
use macro_rules_attribute::apply;
use serde::{Deserialize, Serialize};

macro_rules! envelopes {
    ($thing:ident: $one:ident { $singular:ident }, $many:ident { $plural:ident }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        #[non_exhaustive]
        pub struct $one {
            pub $singular: $thing,
            #[serde(default)]
            pub warnings: Vec<Problem>,
        }

        impl $one {
            pub fn new($singular: $thing, warnings: Vec<Problem>) -> Self {
                Self { $singular, warnings }
            }
        }

        #[apply(wire!)]
        pub struct $many {
            pub $plural: Vec<$thing>,
            pub total: u64,
        }

        impl From<Vec<$thing>> for $many {
            fn from($plural: Vec<$thing>) -> Self {
                Self { total: $plural.len() as u64, $plural }
            }
        }
    };
}

envelopes!(Character: CharacterAnswer { character }, CharacterList { characters });
envelopes!(WorldBook: WorldBookAnswer { world_book }, WorldBookList { world_books });
envelopes!(Workflow: WorkflowAnswer { workflow }, WorkflowList { workflows });
envelopes!(Group: GroupEnvelope { group }, GroupList { groups });
