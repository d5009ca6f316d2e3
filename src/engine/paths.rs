//! An action's path is its place in its hook, such as `2`, `2.then.0` or `when_spent.1`.

/// What the paths of the actions in `when_spent` start with.
pub(super) const SPENT_PATH: &str = "when_spent.";

/// What the paths of the actions on one side of an `if` start with.
pub(super) fn branch_path(path: &str, holds: bool) -> String {
    format!("{path}.{}.", if holds { "then" } else { "else" })
}

/// A path as a Chinese error names it, counting from 1 as the builder does.
pub(super) fn in_chinese(path: &str) -> String {
    let part = |part: &str| match (part, part.parse::<usize>()) {
        (_, Ok(index)) => format!("第 {} 个动作", index + 1),
        ("then", _) => "“就”".into(),
        ("else", _) => "“否则”".into(),
        _ => "“次数用完时”".into(),
    };
    path.split('.').map(part).collect::<Vec<_>>().join("里的")
}
