//! One module for each table. `deliveries`, `erasure`, `feed`, `leaderboard`, `outgoing`, `platform_chats`, `retention`
//! and `slow_jobs` each do one job across tables or kinds of row.

pub mod claims;
pub mod connector_leases;
pub mod conversations;
pub mod deliveries;
pub mod documents;
pub mod erasure;
pub mod events;
pub mod feed;
pub mod idempotency_keys;
pub mod inbox;
pub mod jobs;
pub mod knocks;
pub mod leaderboard;
pub mod ledger;
pub mod logs;
pub mod memories;
pub mod messages;
pub mod model_calls;
pub mod open_turns;
pub mod outgoing;
pub mod participants;
pub mod pictures;
pub mod platform_chats;
pub mod records;
pub mod retention;
pub mod revisions;
pub mod slow_jobs;
pub mod states;
pub mod timelines;
pub mod turns;
pub mod versions;
pub mod windows;
