pub mod import;
pub mod turn;
