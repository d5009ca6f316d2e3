//! One user's page under a character: state, variables, ledger, memories, and resetting them.

use super::{OpenCharacter, href, ledger, memories, owner::StateOwner, progress, state};
use crate::{
    chat::user_label,
    form::{Form, once_loaded},
    pages::erase::erase_user,
    prelude::*,
};
use cuecard::api::ConversationList;
use gloo_net::http::Method;

pub fn page(id: String) -> AnyView {
    let subject = OpenCharacter::new(id);
    let owner =
        StateOwner { character: subject.id, user: router::query("user"), conversation: router::query("conversation") };
    let stored = load::<Value>(move || owner.url("/api/state")).live();
    let form = Form::of(stored, "state");
    let save = move || {
        spawn(async move {
            if form.save(Method::PATCH, &untrack(|| owner.url("/api/state")), "state").await.is_some() {
                notify(tr("Saved", "已保存"));
                refresh();
            }
        });
    };
    let vars = Memo::new(move |_| form.get("/vars"));
    let set_var = Callback::new(move |(name, value): (String, Value)| {
        let path = owner.url("/api/state");
        spawn(async move {
            report(api::patch(&path, &json!({ "vars": { name: value } })).await);
            refresh();
        });
    });
    let chats = load::<ConversationList>(move || owner.url("/api/conversations?limit=1"));
    let header = move || {
        let (name, user, conversation) = (subject.name(), owner.user.get(), owner.conversation.get());
        let text = if conversation.is_empty() {
            String::new()
        } else {
            trf!("Conversation {conversation}", "会话 {conversation}")
        };
        let known = chats.get().and_then(|list| list.conversations.first().map(|chat| chat.user_name.clone()));
        let user = user_label(&known.filter(|_| !user.is_empty()).unwrap_or_default(), &user, &conversation);
        view! {
            <a class="back above" href=href(&subject.id.get_value()) + "?tab=users">{icon(icons::LEFT)}{name.clone()}</a>
            <Header title=trf!("{name} and {user}", "{name} 与 {user}") text />
        }
        .into_any()
    };
    let help = move || match owner.conversation.read().is_empty() {
        true => tr(
            "This user's new conversations start with the mood and energy that you set here. Editing runs no hook.",
            "在这里设定的心情和精力，是这个用户每个新会话的起点。手动修改不会触发钩子。",
        ),
        false => tr(
            "Mood and energy belong to this conversation; the rest follows the user. Editing runs no hook.",
            "心情和精力属于这个会话，其余跟随用户。手动修改不会触发钩子。",
        ),
    };
    view! {
        {dynamic(header)}
        <div class="person">
            <div class="stack">
                {progress::card(subject, owner, stored)}
                <Card title=tr("State", "状态")>
                    {dynamic(move || note("help", help()))}
                    {once_loaded(stored, move || (state::gauges(form, ""), form.buttons(tr("Save", "保存"), save.into())).into_any())}
                </Card>
                <Card title=tr("Variables", "变量")>{state::variables(vars, set_var)}</Card>
            </div>
            <div class="stack">{ledger::card(owner)}{memories::card(owner)}{starting_over(owner)}</div>
        </div>
    }
    .into_any()
}

fn starting_over(owner: StateOwner) -> AnyView {
    let reset = move || {
        // A mark belongs to a user or to a conversation, and a request's filters must all match, so each needs a
        // request.
        let filters = [("user_id", owner.user.get()), ("conversation_id", owner.conversation.get())];
        spawn(async move {
            let text =
                tr("Hooks that fire once can fire again for this user.", "只触发一次的钩子可以对这个用户再次触发。");
            if !confirm(tr("Reset once-marks?", "重置一次性标记？"), text, tr("Reset", "重置")).await {
                return;
            }
            let mut removed = 0;
            for (key, id) in filters.iter().filter(|(_, id)| !id.is_empty()) {
                let path = api::url("/api/marks", &[("character_id", &owner.character.get_value()), (key, id)]);
                let Some(answer) = report(api::delete(&path).await) else { return };
                removed += answer["removed"].as_u64().unwrap_or_default();
            }
            notify(trf!("Marks reset: {removed}", "已重置 {removed} 个标记"));
        });
    };
    let erase = move || {
        let (user, conversation) = (owner.user.get(), owner.conversation.get());
        spawn(async move {
            if erase_user("", &user, &conversation).await {
                router::go(&(href(&owner.character.get_value()) + "?tab=users"));
            }
        });
    };
    let nobody = Signal::derive(move || owner.user.with(String::is_empty) && owner.conversation.with(String::is_empty));
    view! {
        <Card title=tr("Start over", "重新开始")>
            {note("help", tr("Resetting clears once-marks, cooldowns and daily counts. Erasing forgets the user altogether.", "重置会清除一次性标记、冷却和每日次数；抹除则彻底忘掉这个用户。"))}
            <div class="row">
                <Button icon=icons::REFRESH label=tr("Reset once-marks", "重置一次性标记") on_click=reset />
                <Button class="danger" icon=icons::TRASH label=tr("Erase this user", "抹除这个用户") disabled=nobody on_click=erase />
            </div>
        </Card>
    }
    .into_any()
}
