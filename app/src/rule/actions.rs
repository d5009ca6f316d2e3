//! A list of actions, for a hook or a workflow. They are reordered by dragging or with the arrow keys.

use super::{
    Draft, asking, child, conditions, control,
    numbers::{amount, first_amount},
    text,
};
use crate::prelude::*;
use cuecard::{
    api::SettingsAnswer,
    catalog::{self, ACTIONS, ActionInfo, Param, ValueKind},
    model::ConditionTrace,
};
use leptos::ev::{DragEvent, KeyboardEvent};
use wasm_bindgen::JsCast;

#[derive(Clone, Copy)]
struct List {
    draft: Draft,
    path: StoredValue<String>,
    /// How the conditions of each `if` came out in the preview.
    verdicts: Signal<Vec<ConditionTrace>>,
    /// Counts changes to the list, so that swapping two actions of the same type also redraws it.
    edits: RwSignal<u32>,
    /// The action being dragged, and the one that it is over.
    drag: RwSignal<Option<(usize, usize)>>,
    /// For screen readers.
    announcement: RwSignal<String>,
}

/// The list at this pointer of the draft.
pub fn actions(draft: Draft, path: &str, verdicts: Signal<Vec<ConditionTrace>>) -> AnyView {
    let (edits, drag, announcement) = Default::default();
    let list = List { draft, path: StoredValue::new(path.into()), verdicts, edits, drag, announcement };
    let here = path.to_owned();
    let kinds = Memo::new(move |_| {
        let kinds =
            draft.get(&here).as_array().into_iter().flatten().map(|action| text(&action["type"])).collect::<Vec<_>>();
        (kinds, list.edits.get())
    });
    let cards = move || {
        let (kinds, _) = kinds.get();
        untrack(|| {
            kinds.iter().enumerate().map(|(at, kind)| list.card(at, kind, kinds.len())).collect_view().into_any()
        })
    };
    let settings = load::<SettingsAnswer>(|| "/api/settings".into());
    let offers = Signal::derive(move || {
        let item = |info: &ActionInfo| Item {
            help: info.help.get(lang()).into(),
            ..Item::new(info.key, info.label.get(lang()))
        };
        let custom = |kind: &String| Item {
            group: tr("This server's own", "本服务器自定义").into(),
            ..Item::new(kind, kind)
        };
        ACTIONS
            .iter()
            .map(item)
            .chain(settings.get().unwrap_or_default().custom_actions.iter().map(custom))
            .collect::<Vec<_>>()
    });
    let add = move |kind: String| {
        let starter = catalog::action_info(&kind).and_then(|info| info.starter.parse().ok()).unwrap_or(json!({}));
        let mut action = json!({ "type": kind });
        starter.as_object().into_iter().flatten().for_each(|(key, value)| action[key] = value.clone());
        list.change(
            &|actions| actions.push(action.clone()),
            "> .action:last-child :is(.params, .branch) :is(textarea, input, select, button)",
        );
    };
    view! {
        <ol class="actions" id=list.id()>{dynamic(cards)}</ol>
        {draft.problems(path, str::is_empty)}
        <div class="row add-action">
            <Picker label=tr("Add an action", "添加动作") value=Bind::new(String::new, add) items=offers adds=true />
            <span class="unseen" aria-live="polite">{move || list.announcement.get()}</span>
        </div>
    }
    .into_any()
}

impl List {
    fn id(self) -> String {
        format!("list{}", self.path.get_value().replace('/', "_"))
    }

    /// Changes the list, and puts the focus on what `then` selects, starting from the list.
    fn change(self, change: &dyn Fn(&mut Vec<Value>), then: &str) {
        let mut actions = self.draft.get(&self.path.get_value()).as_array().cloned().unwrap_or_default();
        change(&mut actions);
        self.draft.set(&self.path.get_value(), actions.into());
        self.edits.update(|edits| *edits += 1);
        focus(&format!("#{} {then}", self.id()));
    }

    fn shift(self, from: usize, to: usize, count: usize) {
        if from != to && to < count {
            let place = to + 1;
            let shift = |actions: &mut Vec<Value>| {
                let action = actions.remove(from);
                actions.insert(to, action);
            };
            self.change(&shift, &format!("> .action:nth-child({place}) .grip"));
            self.announcement.set(trf!("Moved to place {place} of {count}", "已移到第 {place} 位，共 {count} 个"));
        }
    }

    fn card(self, at: usize, kind: &str, count: usize) -> AnyView {
        let (path, info) = (format!("{}/{at}", self.path.get_value()), catalog::action_info(kind.trim()));
        let label = info.map_or(kind, |info| info.label.get(lang())).to_owned();
        let on_key = move |key: KeyboardEvent| {
            match key.key().as_str() {
                "ArrowUp" => self.shift(at, at.saturating_sub(1), count),
                "ArrowDown" => self.shift(at, at + 1, count),
                _ => return,
            }
            key.prevent_default();
        };
        let start = move |event: DragEvent| {
            let card = event.target().and_then(|header| header.dyn_into::<web_sys::Element>().ok()?.parent_element());
            if let Some((data, card)) = event.data_transfer().zip(card) {
                _ = data.set_data("application/x-cuecard-action", "");
                data.set_drag_image(&card, 20, 20);
            }
            self.drag.set(Some((at, at)));
        };
        let over = move |event: DragEvent| {
            if let Some((from, _)) = self.drag.get() {
                event.prevent_default();
                self.drag.set(Some((from, at)));
            }
        };
        let land = move |event: DragEvent| {
            if let Some((from, _)) = self.drag.get() {
                event.prevent_default();
                self.drag.set(None);
                self.shift(from, at, count);
            }
        };
        let class = move || match self.drag.get() {
            Some((from, _)) if from == at => "action lifted",
            Some((from, to)) if to == at && from < at => "action below",
            Some((_, to)) if to == at => "action above",
            _ => "action",
        };
        let remove = move || self.change(&|actions| _ = actions.remove(at), "~ .add-action button");
        let body = match info {
            Some(info) if info.key == "ask" => asking::ask(self.draft, &path, info.params),
            Some(info) if info.key == "if" => self.branch(&path, info.params),
            Some(ActionInfo { key: "delay", params: [seconds, until], .. }) => self.delay(&path, seconds, until),
            Some(info) => self.params(&path, info.params),
            None => self.custom(&path),
        };
        let known = info.map_or(&[][..], |info| info.params);
        let unclaimed = move |key: &str| !known.iter().flat_map(Param::spellings).any(|spelling| spelling == key);
        let grip = trf!("Move “{label}” with the arrow keys", "用方向键移动“{label}”");
        view! {
            <li class=class aria-label=label.clone() on:dragover=over on:drop=land>
                <header draggable="true" on:dragstart=start on:dragend=move |_| self.drag.set(None)>
                    // Firefox starts no drag from a `button`.
                    <span class="grip" role="button" tabindex="0" aria-label=grip on:keydown=on_key>{icon(icons::GRIP)}</span>
                    <strong>{label.clone()}</strong>
                    <span class="help clip grow">{info.map(|info| info.help.get(lang()))}</span>
                    {(at > 0).then(|| view! {
                        <Button class="ghost square small up" icon=icons::SEND label=tr("Move up", "上移") on_click=move || self.shift(at, at - 1, count) />
                    })}
                    <Button class="ghost square small" icon=icons::CLOSE label=tr("Remove the action", "移除动作") on_click=remove />
                </header>
                {body}
                {self.draft.problems(&path, unclaimed)}
            </li>
        }
        .into_any()
    }

    fn params(self, path: &str, params: &'static [Param]) -> AnyView {
        let draft = self.draft;
        if let [field, by @ Param { kind: ValueKind::Amount, .. }, several] = params {
            return self.delta(path, field, by, several);
        }
        let (more, usual): (Vec<_>, Vec<_>) = params.iter().partition(|param| param.advanced);
        let fields = usual.iter().map(|param| draft.field(path, param, usual.len() == 1)).collect_view();
        view! { <div class="params">{fields}</div>{self.folded(path, more)} }.into_any()
    }

    fn folded(self, path: &str, params: Vec<&'static Param>) -> AnyView {
        self.draft
            .folded(tr("More options", "更多选项"), params.into_iter().map(|param| (path.into(), param)).collect())
    }

    /// An `if`: its conditions, and a list for each side.
    fn branch(self, path: &str, params: &'static [Param]) -> AnyView {
        let part = |param: &'static Param| {
            let (label, place) = (param.label.get(lang()), child(path, param.key));
            let content = match param.kind {
                ValueKind::Conditions => conditions(self.draft, path, self.verdicts),
                _ => actions(self.draft, &place, self.verdicts),
            };
            view! { <div class="branch" role="group" aria-label=label><span class="label" aria-hidden="true">{label}</span>{content}</div> }
        };
        params.iter().map(part).collect_view().into_any()
    }

    /// A `delay` has one of its two parameters.
    fn delay(self, path: &str, seconds: &'static Param, until: &'static Param) -> AnyView {
        let (draft, path) = (self.draft, StoredValue::new(path.to_owned()));
        let (length, moment) = (draft.param(&path.get_value(), seconds), draft.param(&path.get_value(), until));
        let is_until = move || length.get().is_null() && !moment.get().is_null();
        let choose = move |kind: String| {
            length.set(if kind == "until" { Value::Null } else { json!(60) });
            moment.set(if kind == "until" { json!("08:00") } else { Value::Null });
        };
        let kind = Bind::new(move || if is_until() { "until" } else { "seconds" }.into(), choose);
        let options =
            options(&[("seconds", tr("For a while", "等一段时间")), ("until", tr("Until a time", "等到某个时间"))]);
        view! {
            <div class="row"><Segmented label=tr("How long to wait", "等待方式") value=kind options /></div>
            <div class="params">
                {when(move || !is_until(), move || draft.field(&path.get_value(), seconds, true))}
                {when(is_until, move || draft.field(&path.get_value(), until, false))}
            </div>
        }
        .into_any()
    }

    /// One field and its amount, whose control follows the field; or several at once.
    fn delta(self, path: &str, field: &'static Param, by: &'static Param, several: &'static Param) -> AnyView {
        let draft = self.draft;
        if draft.is_set(path, several) && !draft.is_set(path, field) {
            let others = draft.problems(path, |key| ["field", "delta"].contains(&key));
            return view! { <div class="params">{draft.field(path, several, true)}</div>{others} }.into_any();
        }
        let (which, size) = (draft.param(path, field), draft.param(path, by));
        let choose = move |next: Value| {
            let alike = first_amount(&text(&next)) == first_amount(&text(&which.get()));
            if !alike {
                size.set(first_amount(&text(&next)));
            }
            which.set(next);
        };
        let chosen = Memo::new(move |_| text(&which.get()));
        let here = path.to_owned();
        let amount = dynamic(move || {
            let field = chosen.get();
            let is_mood = field == "mood";
            let plain = move || amount(by.label.get(lang()), &field, size);
            untrack(|| if is_mood { plain() } else { asking::computable(draft, &here, by, plain) })
        });
        let which = control(field.label.get(lang()), "", field.kind, Bind::new(move || which.get(), choose), true);
        view! {
            <div class="params">{draft.around(path, field, which)}{draft.around(path, by, amount)}</div>
            {self.folded(path, vec![several])}
        }
        .into_any()
    }

    /// An action that the catalog does not describe is edited as JSON. Its type stays, or the card would be redrawn.
    fn custom(self, path: &str) -> AnyView {
        let action = self.draft.bind(path);
        let broken = RwSignal::new(None::<Value>);
        let get = move || {
            let mut params = action.get();
            _ = params.as_object_mut().map(|params| params.shift_remove("type"));
            broken.get().unwrap_or(params)
        };
        let set = move |mut params: Value| {
            broken.set(Some(params.clone()).filter(|params| !params.is_object()));
            if let Some(object) = params.as_object_mut() {
                object.shift_insert(0, "type".into(), action.get()["type"].clone());
                action.set(params);
            }
        };
        let help = tr("A JSON object. Anything else is not kept.", "必须是 JSON 对象，否则不会保存。");
        let input = control(tr("Parameters", "参数"), help, ValueKind::Json, Bind::new(get, set), false);
        view! { <div class="params"><div class="param wide">{input}</div></div> }.into_any()
    }
}
