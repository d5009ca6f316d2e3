//! An action's path is its place in its hook, such as `2`, `2.then.0` or `when_spent.1`.

/// What the paths of the actions in `when_spent` start with.
pub(super) const SPENT_PATH: &str = "when_spent.";

/// What the paths of the actions on one side of an `if` start with.
pub(super) fn branch_path(path: &str, holds: bool) -> String {
    format!("{path}.{}.", if holds { "then" } else { "else" })
}
