//! A character's game: its own numbers, their named levels, and who leads.

mod leaderboard;
mod tiers;
mod variables;

use super::{OpenCharacter, profile};
use crate::{form::Form, prelude::*};
use cuecard::catalog::{self, Choice, FIELDS};

pub fn tab(subject: OpenCharacter, form: Form) -> AnyView {
    profile::required(subject, move || {
        view! {
            <div class="profile">
                <div class="stack">{tiers::card(form)}{variables::card(form)}</div>
                <div class="stack">{bundled_game(subject, form)}{leaderboard::card(subject)}</div>
            </div>
            {profile::save_bar(subject, form)}
        }
        .into_any()
    })
}

/// These built-in numbers, and then the character's variables as `vars.NAME`.
fn numbers(character: &Value, built_in: &[Choice]) -> Vec<Item> {
    let variables = character["variables"].as_object().into_iter().flatten().map(|(name, _)| format!("vars.{name}"));
    let fields = built_in.iter().map(|choice| choice.value.to_owned()).chain(variables);
    fields.map(|field| Item::new(&field, &number_label(character, &field))).collect()
}

pub(super) fn number_label(character: &Value, field: &str) -> String {
    match field.strip_prefix("vars.") {
        Some(name) => {
            character["variables"][name]["label"].as_str().filter(|label| !label.is_empty()).unwrap_or(name).into()
        }
        None => capital(catalog::label(FIELDS, field, lang())),
    }
}

fn bundled_game(subject: OpenCharacter, form: Form) -> AnyView {
    let is_busy = RwSignal::new(false);
    let add = move || {
        is_busy.set(true);
        spawn(async move {
            let path = format!("/api/characters/{}/game", api::encode(&subject.id.get_value()));
            if let Some(answer) = report(api::post(&path, &json!({ "language": lang() })).await) {
                let added = answer["added"].as_u64().unwrap_or_default();
                notify(match added {
                    0 => tr("It has the whole game already", "这个角色已经有完整的游戏了").into(),
                    _ => trf!("Added the game, with {added} hooks", "已添加游戏，共 {added} 个钩子"),
                });
                subject.all.reload();
            }
            is_busy.try_set(false);
        });
    };
    let text = tr(
        "A daily check-in, a shop, five levels of affection, a ranking, sulking, reminders and an anniversary. They are ordinary hooks, for you to change. Say “menu” in the chat to begin.",
        "每日签到、礼物商店、五个好感等级、排行榜、闹别扭、提醒和纪念日。它们都是普通的钩子，可以随意修改。在聊天里发“菜单”即可开始。",
    );
    // Unsaved edits would hide what the game adds, and saving them later would overwrite it.
    let disabled = Signal::derive(move || is_busy.get() || form.unsaved());
    let hooks = api::url("/hooks", &[("q", &format!("{}.game.", subject.id.get_value()))]);
    view! {
        <Card title=tr("The affection game", "好感度游戏")>
            {note("help", text)}
            <div class="row">
                <Button icon=icons::DIE label=tr("Add the game", "添加游戏") disabled on_click=add />
                <a class="link help" href=hooks>{tr("Its hooks", "查看钩子")}</a>
            </div>
        </Card>
    }
    .into_any()
}
