//! How a report says that one thing was left out while the rest went in.

use cuecard::{Problem, say};

pub fn refusal(label: &str, Problem { path, message, message_zh, .. }: Problem) -> Problem {
    Problem::new(&path, "refused", say!("\"{label}\" was not imported: {message}", "“{label}”未导入：{message_zh}"))
}
