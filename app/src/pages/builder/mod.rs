//! The builder: a hook's form beside a preview of what it would do.

mod backtest;
mod cost;
mod history;
mod knobs;
mod outcome;
mod preview;
mod revert;
mod scenario;

use crate::{
    content,
    prelude::*,
    rule::{self, Draft, Editor, HOOK},
    runs,
};
use cuecard::catalog::{self, EVENTS, HOOK_FIELDS, PERMISSION_FIELDS, Param};
use preview::Preview;

pub fn page(id: String) -> AnyView {
    HOOK.edit(&id, blank, builder)
}

/// The recipe that the query names, or else an empty hook on the event that it names or the usual one.
fn blank() -> Value {
    let [recipe, event] = ["recipe", "on"].map(|key| router::query(key).get_untracked());
    let event = if event.is_empty() { "character.before_turn.finished" } else { &event };
    let recipe = content::recipes().into_iter().find(|known| known["id"] == recipe);
    recipe.map_or(json!({ "name": "", "event": event, "conditions": {}, "actions": [] }), |mut recipe| {
        recipe["hook"].take()
    })
}

fn builder(editor: Editor) -> AnyView {
    let preview = Preview::new(editor);
    let switch = catalog::hook_field("enabled").map(|param| {
        let switch = rule::control(tr("Enabled", "启用"), "", param.kind, editor.draft.param("", param), true);
        view! { <label class="row enabled">{switch}{tr("Enabled", "启用")}</label> }
    });
    let buttons = [switch.into_any(), revert::button(editor), history::button(editor)].into_any();
    view! {
        {editor.head(buttons)}
        <div class="builder">{editor.body(move |editor| form(editor.draft, preview))}{preview.view()}</div>
    }
    .into_any()
}

fn field(draft: Draft, key: &str, bare: bool) -> AnyView {
    catalog::hook_field(key).map(|param| draft.field("", param, bare)).into_any()
}

fn form(draft: Draft, preview: Preview) -> AnyView {
    let cost = Memo::new(move |_| draft.json.with(cost::of_judges));
    let cost = dynamic(move || note("help cost", cost.get()));
    // Problems with any other key, such as an unknown one, have no control and are listed at the top.
    let placed = |key: &str| {
        ["conditions", "actions", "permissions"].contains(&key)
            || catalog::hook_field(key).is_some_and(|_| !["enabled", "condition_logic"].contains(&key))
    };
    view! {
        <div class="steps">
            {draft.problems("", move |key| !placed(key))}
            {rule::step("when", tr("When", "当"), trigger(draft))}
            {rule::step("if", tr("If", "如果"), [rule::conditions(draft, "", preview.verdicts()), cost].into_any())}
            {rule::step("then", tr("Then", "就"), rule::actions(draft, "/actions", preview.verdicts()))}
            {rule::step("more", tr("Limits", "限制"), limits(draft, preview))}
        </div>
    }
    .into_any()
}

fn trigger(draft: Draft) -> AnyView {
    let pattern = Memo::new(move |_| draft.text("/event"));
    let about = move || {
        let pattern = pattern.get();
        let covered = EVENTS.iter().filter(|event| catalog::pattern_matches(&pattern, event.name));
        let covered = pattern
            .ends_with('*')
            .then(|| covered.map(|event| badge("", runs::event_label(event.name))).collect_view());
        let help = catalog::event_info(&pattern).map_or("", |event| event.help.get(lang()));
        view! { <p class="help about"><code>{pattern.clone()}</code>" "{help}</p><div class="row covered">{covered}</div> }.into_any()
    };
    // A field stays for as long as it holds a value, so that nothing in the hook is out of sight.
    let shown_if = move |key: &'static str, path: &'static str, wanted: &'static str| {
        let shown = Memo::new(move |was: Option<&(String, bool)>| {
            let choice = draft.text(path);
            let held = catalog::hook_field(key).is_some_and(|param| draft.is_set("", param));
            let stays = was.is_some_and(|(before, shown)| *shown && *before == choice);
            let shown = choice == wanted || held || stays;
            (choice, shown)
        });
        when(move || shown.read().1, move || field(draft, key, false))
    };
    view! {
        {field(draft, "event", true)}
        {dynamic(about)}
        <div class="params">
            {shown_if("cron", "/event", catalog::CRON)}
            {shown_if("idle_s", "/event", catalog::IDLE)}
            {shown_if("cron_per", "/event", catalog::CRON)}
            {shown_if("active_within_days", "/event", catalog::CRON)}
        </div>
        <div class="params scope">
            {catalog::hook_field("scope").map(|param| {
                draft.around("", param, rule::control(param.label.get(lang()), "", param.kind, draft.param("", param), false))
            })}
            {shown_if("character_id", "/scope", "character")}
            {shown_if("conversation_id", "/scope", "conversation")}
            {shown_if("user_id", "/scope", "user")}
        </div>
    }
    .into_any()
}

fn limits(draft: Draft, preview: Preview) -> AnyView {
    let advanced = HOOK_FIELDS.iter().filter(|param| param.advanced);
    let (repeats, rest): (Vec<&Param>, Vec<&Param>) =
        advanced.partition(|param| ["trigger_mode", "cooldown_s", "daily_limit"].contains(&param.key));
    let channels = PERMISSION_FIELDS.iter().map(|param| ("/permissions".to_owned(), param));
    let folded = channels.chain(rest.into_iter().map(|param| (String::new(), param))).collect();
    view! {
        <div class="params">{repeats.into_iter().map(|param| draft.field("", param, false)).collect_view()}</div>
        {catalog::hook_field("when_spent").map(|param| when_spent(draft, param, preview))}
        {draft.folded(tr("Channels, priority, timeout and retries", "频道、优先级、超时和重试"), folded)}
        {draft.problems("/permissions", |key| PERMISSION_FIELDS.iter().all(|param| param.key != key))}
    }
    .into_any()
}

/// Offered once the hook has a limit that can be used up.
fn when_spent(draft: Draft, param: &'static Param, preview: Preview) -> AnyView {
    let has_limit = move |key| catalog::hook_field(key).is_some_and(|limit| draft.is_set("", limit));
    let is_shown = move || ["trigger_mode", "cooldown_s", "daily_limit", param.key].into_iter().any(has_limit);
    let (label, verdicts) = (param.label.get(lang()), preview.verdicts());
    when(is_shown, move || {
        let actions = rule::actions(draft, &rule::child("", param.key), verdicts);
        view! { <div class="spent" role="group" aria-label=label><span class="label" aria-hidden="true">{label}</span>{actions}</div> }.into_any()
    })
}
