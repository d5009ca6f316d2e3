//! A hook's conditions as the rows and groups that the builder shows, and back.
//!
//! JSON allows a key once in an object, while a group may hold the same condition twice. Such a group is written as a
//! list under `all` or `any`, and that wrapper is taken off again when it is read.

use super::draft::child;
use cuecard::catalog;
use serde_json::{Value, json};

/// A condition or a group. It holds no value, only the place of one, so typing never changes the tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// A condition's key or, for a group, `all`, `any`, `not` (not all of) or `none`.
    pub key: String,
    /// A pointer into the hook; empty for a node that is not yet written.
    pub path: String,
    /// `Some` for a group.
    pub members: Option<Vec<Node>>,
}

impl Node {
    pub fn leaf(key: &str) -> Self {
        Self { key: key.into(), ..Self::default() }
    }

    pub fn group(key: &str, path: &str, members: Vec<Node>) -> Self {
        Self { key: key.into(), path: path.into(), members: Some(members) }
    }

    pub fn read(hook: &Value) -> Self {
        let any = hook["condition_logic"].as_str().is_some_and(|logic| logic.trim().eq_ignore_ascii_case("or"));
        let key = if any { "any" } else { "all" };
        Self::group(key, "/conditions", unwrapped(key, entries("/conditions", &hook["conditions"])))
    }

    /// Makes this tree the hook's conditions, taking each value from the place where the hook held it.
    pub fn write(&self, hook: &mut Value) {
        hook["conditions"] = wrapped(&self.key, self.members(), hook);
        if Self::read(hook).key != self.key {
            hook["condition_logic"] = if self.key == "any" { "or" } else { "and" }.into();
        }
    }

    pub fn members(&self) -> &[Node] {
        self.members.as_deref().unwrap_or_default()
    }

    pub fn leaves(&self) -> Vec<&Node> {
        if self.members.is_some() { self.members().iter().flat_map(Node::leaves).collect() } else { vec![self] }
    }

    /// The node that these indices lead to.
    pub fn at(&mut self, indices: &[usize]) -> Option<&mut Node> {
        indices.iter().try_fold(self, |node, &index| node.members.as_mut()?.get_mut(index))
    }

    fn json_key(&self) -> &str {
        if self.members.is_some() && self.key == "none" { "not" } else { &self.key }
    }

    fn json(&self, hook: &Value) -> Value {
        match (&self.members, self.key.as_str()) {
            (None, key) if self.path.is_empty() => {
                catalog::condition_info(key).and_then(|info| info.starter.parse().ok()).unwrap_or_default()
            }
            (None, _) => hook.pointer(&self.path).cloned().unwrap_or_default(),
            (Some(members), "none") => json!({ "any": list(members, hook) }),
            (Some(members), "not") if is_only(members, "any") => json!({ "all": list(members, hook) }),
            (Some(members), "not") => wrapped("all", members, hook),
            (Some(members), _) => list(members, hook),
        }
    }
}

fn entries(path: &str, object: &Value) -> Vec<Node> {
    object.as_object().into_iter().flatten().map(|(key, value)| entry(key, &child(path, key), value)).collect()
}

fn entry(key: &str, path: &str, value: &Value) -> Node {
    let item = |(index, item): (usize, &Value)| {
        let path = format!("{path}/{index}");
        <[Node; 1]>::try_from(entries(&path, item)).map_or_else(|all| Node::group("all", &path, all), |[only]| only)
    };
    match (key, value) {
        ("all" | "any", Value::Array(items)) if items.iter().all(Value::is_object) => {
            Node::group(key, path, items.iter().enumerate().map(item).collect())
        }
        ("all" | "any", Value::Object(_)) => Node::group(key, path, entries(path, value)),
        ("not", Value::Object(_)) => match entries(path, value) {
            members if is_only(&members, "any") => Node::group("none", path, members[0].members().to_vec()),
            members => Node::group("not", path, unwrapped("all", members)),
        },
        _ => Node { path: path.into(), ..Node::leaf(key) },
    }
}

fn is_only(members: &[Node], key: &str) -> bool {
    matches!(members, [only] if only.key == key && only.members.is_some())
}

fn unwrapped(key: &str, members: Vec<Node>) -> Vec<Node> {
    if is_only(&members, key) { members[0].members().to_vec() } else { members }
}

/// The members as one object, unless two share a key.
fn object(members: &[Node], hook: &Value) -> Option<Value> {
    let repeats =
        |(at, member): (usize, &Node)| members[..at].iter().any(|other| other.json_key() == member.json_key());
    let entry = |member: &Node| (member.json_key().to_owned(), member.json(hook));
    (!members.iter().enumerate().any(repeats)).then(|| members.iter().map(entry).collect())
}

fn wrapped(key: &str, members: &[Node], hook: &Value) -> Value {
    let plain = if is_only(members, key) { None } else { object(members, hook) };
    plain.unwrap_or_else(|| json!({ key: list(members, hook) }))
}

fn list(members: &[Node], hook: &Value) -> Value {
    let item = |member: &Node| {
        let flat =
            if member.key == "all" && member.members().len() > 1 { object(member.members(), hook) } else { None };
        flat.unwrap_or_else(|| json!({ member.json_key(): member.json(hook) }))
    };
    members.iter().map(item).collect()
}
