//! The conditions of a hook or of an `if`, as rows and nested groups.

use super::{Draft, Node, control};
use crate::prelude::*;
use cuecard::{
    catalog::{self, CONDITIONS, ConditionInfo, ValueKind},
    model::ConditionTrace,
    validate::MAX_NESTING,
};

#[derive(Clone, Copy)]
struct Rows {
    draft: Draft,
    /// The pointer of the `if` whose conditions they are, or empty for the hook's own.
    owner: StoredValue<String>,
    /// How each condition came out in the preview.
    verdicts: Signal<Vec<ConditionTrace>>,
}

/// The conditions of the object at this pointer: the hook, or an `if`.
pub fn conditions(draft: Draft, owner: &str, verdicts: Signal<Vec<ConditionTrace>>) -> AnyView {
    let (path, owner) = (owner.to_owned(), StoredValue::new(owner.to_owned()));
    let tree = Memo::new(move |_| draft.json.with(|json| Node::read(json.pointer(&path).unwrap_or_default())));
    dynamic(move || {
        let tree = tree.get();
        untrack(|| Rows { draft, owner, verdicts }.group(&tree, Vec::new()))
    })
}

fn phrase(info: &ConditionInfo) -> String {
    let (subject, verb) = (capital(info.subject.get(lang())), info.verb.get(lang()));
    trf!("{subject} {verb}", "{subject}{verb}")
}

fn offers() -> Vec<Item> {
    let item = |info: &ConditionInfo| Item {
        help: info.help.get(lang()).into(),
        group: info.category.get(lang()).into(),
        ..Item::new(info.key, &format!("{}…", phrase(info)))
    };
    CONDITIONS.iter().map(item).collect()
}

impl Rows {
    /// A row's element id, made from its indices in the tree, so that the focus can return to it after a redraw.
    fn row_id(self, at: &[usize]) -> String {
        at.iter().fold(format!("if{}", self.owner.get_value().replace('/', "_")), |id, index| format!("{id}-{index}"))
    }

    /// A node's pointer into the draft.
    fn place(self, node: &Node) -> String {
        self.owner.get_value() + &node.path
    }

    /// Changes one node, and puts the focus back on what `then` selects.
    fn change(self, at: &[usize], change: &dyn Fn(&mut Node), then: &str) {
        self.draft.edit(|json| {
            let Some(owner) = json.pointer_mut(&self.owner.get_value()) else { return };
            let mut tree = Node::read(owner);
            tree.at(at).map(change);
            tree.write(owner);
        });
        focus(then);
    }

    fn verdict(self, node: &Node) -> AnyView {
        let path = self.place(node);
        let passed = Memo::new(move |_| {
            self.verdicts.read().iter().find(|row| row.path == path && !row.skipped).map(|row| row.passed)
        });
        dynamic(move || outcome_mark(passed.get()))
    }

    fn remover(self, at: &[usize], label: &'static str) -> AnyView {
        let Some((&index, parent)) = at.split_last().map(|(index, parent)| (index, parent.to_vec())) else {
            return ().into_any();
        };
        let then = format!("#{} > footer button", self.row_id(&parent));
        let remove =
            move || self.change(&parent, &|group| _ = group.members.as_mut().map(|all| all.remove(index)), &then);
        view! { <Button class="ghost square small remove" icon=icons::CLOSE label on_click=remove /> }.into_any()
    }

    fn group(self, node: &Node, at: Vec<usize>) -> AnyView {
        let (id, key, count) = (self.row_id(&at), node.key.clone(), node.members().len());
        let member = |(index, member): (usize, &Node)| {
            let at = [&at[..], &[index]].concat();
            if member.members.is_some() { self.group(member, at) } else { self.leaf(member, at) }
        };
        let members = node.members().iter().enumerate().map(member).collect_view();
        let kinds = [
            ("all", tr("All of these hold", "以下全部满足")),
            ("any", tr("Any of these holds", "以下任一满足")),
            ("none", tr("None of these holds", "以下都不满足")),
            ("not", tr("Not all of these hold", "以下不同时满足")),
        ];
        // An `if` has no `condition_logic`, so "any" takes a group there.
        let is_of_hook = self.owner.with_value(String::is_empty);
        let options = options(&kinds[..if at.is_empty() { 2 } else { 4 }]);
        let inner = if key == "any" { "all" } else { "any" };
        let (here, then) = (at.clone(), format!("#{id} > header select"));
        let kind = Bind::new(
            move || key.clone(),
            move |key: String| self.change(&here, &|node| node.key = key.clone(), &then),
        );
        let (here, then) = (at.clone(), format!("#{id}-{count} :is(.value :is(input, button), footer button)"));
        let add = Callback::new(move |new: Node| {
            self.change(&here, &|group| group.members.get_or_insert_default().push(new.clone()), &then);
        });
        let header = (count > 1 && is_of_hook || !at.is_empty()).then(|| {
            view! {
                <header>
                    {(!at.is_empty()).then(|| self.verdict(node))}
                    <Select label=tr("How the conditions combine", "条件的组合方式") value=kind options bare=true />
                    {self.remover(&at, tr("Remove the group", "移除条件组"))}
                </header>
            }
        });
        let always = if count == 0 && at.is_empty() {
            tr("No conditions: it runs every time.", "没有条件：每次都会触发。")
        } else {
            ""
        };
        let nest = (at.len() < MAX_NESTING).then(|| {
            let nest = move || add.run(Node::group(inner, "", Vec::new()));
            view! { <Button class="ghost small" icon=icons::PLUS label=tr("Add a group", "添加条件组") on_click=nest /> }
        });
        // The group shows the problems that belong to no member, such as those of a wrapper that the tree hides.
        let paths: Vec<String> = node.members().iter().map(|member| member.path.clone()).collect();
        let path = node.path.clone();
        let unclaimed =
            move |key: &str| key.is_empty() || !paths.iter().any(|member| member.starts_with(&format!("{path}/{key}")));
        view! {
            <div class=if at.is_empty() { "group" } else { "group nested" } id=id>
                {header}
                {note("muted", always)}
                {members}
                {self.draft.problems(&self.place(node), unclaimed)}
                <footer class="row">
                    <Picker label=tr("Add a condition", "添加条件") items=offers() adds=true
                        value=Bind::new(String::new, move |key: String| add.run(Node::leaf(&key))) />
                    {nest}
                </footer>
            </div>
        }
        .into_any()
    }

    fn leaf(self, node: &Node, at: Vec<usize>) -> AnyView {
        let (id, info) = (self.row_id(&at), catalog::condition_info(&node.key));
        let subject = info.map_or(node.key.clone(), |info| capital(info.subject.get(lang())));
        let label = info.map_or(node.key.clone(), phrase);
        let value = control(
            &label,
            "",
            info.map_or(ValueKind::Json, |info| info.kind),
            self.draft.bind(&self.place(node)),
            true,
        );
        view! {
            <div class="condition" id=id role="group" aria-label=label>
                {self.verdict(node)}
                <div class="subject" title=info.map(|info| info.help.get(lang()))>
                    <strong>{subject}</strong>
                    {info.map(|info| self.verb(info, at.clone()))}
                </div>
                <div class="value">{value}</div>
                {self.remover(&at, tr("Remove the condition", "移除条件"))}
                {self.draft.problems(&self.place(node), |_| true)}
            </div>
        }
        .into_any()
    }

    /// The comparison, such as "is at least". It is a select if other conditions have the same subject.
    fn verb(self, info: &'static ConditionInfo, at: Vec<usize>) -> AnyView {
        let alike = CONDITIONS.iter().filter(|other| other.subject == info.subject);
        let options: Vec<(String, String)> =
            alike.map(|other| (other.key.into(), other.verb.get(lang()).into())).collect();
        if options.len() == 1 {
            return view! { <span>{info.verb.get(lang())}</span> }.into_any();
        }
        let swap = move |key: String| {
            let is_of_variables = |control| matches!(control, ValueKind::VariableLevels | ValueKind::VariableValues);
            let fits = catalog::condition_info(&key).is_some_and(|other| {
                other.kind == info.kind || is_of_variables(other.kind) && is_of_variables(info.kind)
            });
            let change = |node: &mut Node| {
                *node = Node { path: if fits { node.path.clone() } else { String::new() }, ..Node::leaf(&key) }
            };
            self.change(&at, &change, &format!("#{} select", self.row_id(&at)));
        };
        view! { <Select label=tr("Comparison", "比较方式") value=Bind::new(|| info.key.into(), swap) options bare=true /> }.into_any()
    }
}
