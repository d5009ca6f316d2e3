//! A character's profile: who it is, what it starts from, how it drifts, and which lore it knows.

use super::{OpenCharacter, book_href, delete_button, find, greetings, habits, name_of, picture, state};
use crate::{
    chat::DEFAULT_MODEL,
    form::{Form, items, pointer_key, words},
    prelude::*,
    things,
};
use cuecard::{
    api::{ModelList, ThingKind},
    model::Stat,
};
use gloo_net::http::Method;

pub fn tab(subject: OpenCharacter, form: Form) -> AnyView {
    required(subject, move || editor(subject, form))
}

/// Draws a tab that edits the profile or, while there is none, offers to write one.
pub fn required(subject: OpenCharacter, draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let missing = move || subject.profile.with(Value::is_null);
    (when(missing, move || offer(subject)), when(move || !missing(), draw)).into_any()
}

fn path(subject: OpenCharacter) -> String {
    format!("/api/characters/{}", api::encode(&subject.id.get_value()))
}

/// Shown while there is something to save.
pub fn save_bar(subject: OpenCharacter, form: Form) -> AnyView {
    let save = move || {
        spawn(async move {
            if form.save(Method::PUT, &path(subject), "character").await.is_some() {
                notify(tr("Saved", "已保存"));
                subject.all.reload();
            }
        });
    };
    on_save_key(move || {
        if form.unsaved() && !form.busy.get() {
            save();
        }
    });
    when(
        move || form.unsaved(),
        move || {
            view! {
                <div class="card save-bar">
                    {note("grow", tr("You have unsaved changes.", "有未保存的修改。"))}
                    {form.buttons(tr("Save", "保存"), save.into())}
                </div>
            }
            .into_any()
        },
    )
}

fn offer(subject: OpenCharacter) -> AnyView {
    let create = move || {
        spawn(async move {
            let id = subject.id.get_value();
            report(api::post("/api/characters", &json!({ "id": id, "name": id, "time_aware": true })).await);
            subject.all.reload();
        });
    };
    let text = tr(
        "Hooks and state work without one. A profile adds a persona, starting values and lore.",
        "没有人设，钩子和状态也照常工作。人设可以补充性格、初始数值和世界书。",
    );
    view! {
        <div class="card">
            <Empty icon=icons::PEOPLE title=tr("This character has no profile", "这个角色还没有人设") text>
                <Button class="primary" label=tr("Write a profile", "创建人设") on_click=create />
            </Empty>
        </div>
    }
    .into_any()
}

fn editor(subject: OpenCharacter, form: Form) -> AnyView {
    let vars = Memo::new(move |_| form.get("/initial_state/vars"));
    let set_var = Callback::new(move |(name, value): (String, Value)| {
        form.set(&format!("/initial_state/vars/{}", pointer_key(&name)), value);
    });
    let warning = tr("The profile is removed. State, memories and hooks stay.", "人设会被删除，状态、记忆和钩子保留。");
    let stored = load::<Value>(move || path(subject));
    Effect::watch(move || subject.profile.track(), move |(), _, _| stored.reload(), false);
    view! {
        {things::warnings(stored)}
        {things::used_by(ThingKind::Character, subject.id.get_value().into())}
        <div class="profile">
            <div class="stack">{persona(subject, form)}{books(form)}{instructions(form)}{habits::initiative(form)}</div>
            <div class="stack">
                <Card title=tr("Starting state", "初始状态")>
                    {note("help", tr("What each new user and conversation begins with.", "每个新用户、新会话的起点。"))}
                    {state::gauges(form, "/initial_state")}
                    {state::variables(vars, set_var)}
                </Card>
                {model(form)}
                {habits::time_and_language(form)}
                {habits::auto_memory(form)}
                {self_report(form)}
                {drift(form)}
            </div>
        </div>
        <div class="row">{delete_button(ThingKind::Character, form, tr("Delete this character", "删除这个角色"), warning, "/characters")}</div>
        {save_bar(subject, form)}
    }
    .into_any()
}

fn persona(subject: OpenCharacter, form: Form) -> AnyView {
    view! {
        <Card title=tr("Persona", "人物设定")>
            {picture::editor(subject)}
            <div class="pair">
                {form.line("/name", tr("Name", "名字"), "")}
                {form.line("/nickname", tr("Nickname", "昵称"), "")}
            </div>
            {form.tags("/aliases", tr("Aliases", "别名"), tr("Other names that it answers to in a group.", "群聊里叫这些名字，它也会回应。"))}
            {form.area(
                "/description",
                tr("Description", "简介"),
                tr("{{char}} stands for the nickname or name, and {{user}} for the user.", "{{char}} 代表昵称或名字，{{user}} 代表用户。"),
            )}
            {form.area("/personality", tr("Personality", "性格"), "")}
            {form.area("/scenario", tr("Scenario", "场景"), "")}
            {form.area("/first_message", tr("First message", "开场白"), "")}
            {greetings::alternates(form)}
        </Card>
    }
    .into_any()
}

fn instructions(form: Form) -> AnyView {
    let kept =
        untrack(|| form.get("/kept")).as_object().map(|kept| kept.keys().cloned().collect::<Vec<_>>().join(", "));
    let kept = kept
        .filter(|kept| !kept.is_empty())
        .map(|kept| trf!("Also kept from the card: {kept}", "角色卡里另外保留的内容：{kept}"));
    view! {
        <Card title=tr("Instructions for the model", "给模型的指令")>
            {form.area("/system_prompt", tr("System prompt", "系统提示词"), "")}
            {form.area("/example_dialogue", tr("Example dialogue", "对话示例"), "")}
            {form.area("/post_history_instructions", tr("Closing instructions", "结尾指令"), tr("These come last in the prompt.", "放在提示词的最后。"))}
            {form.area("/depth_prompt", tr("Reminder", "角色备注"), tr("It stands among the latest messages.", "插在最近的几条消息之间。"))}
            {when(move || !words(&form.get("/depth_prompt")).is_empty(), move || {
                form.amount("/depth_prompt_depth", tr("Messages after the reminder", "备注后面有几条消息"), "")
            })}
            {note("help", kept.unwrap_or_default())}
        </Card>
    }
    .into_any()
}

fn model(form: Form) -> AnyView {
    let models = load::<ModelList>(|| "/api/models".into());
    let choice = move |list: &ModelList| {
        let mut choices = options(&[("", tr("The default model", "默认模型"))]);
        let named = list.models.iter().filter(|model| model.id != DEFAULT_MODEL);
        choices.extend(named.map(|model| (model.id.clone(), model.id.clone())));
        let help = tr(
            "A model chosen here is used whatever the client asks for.",
            "在这里选定后，无论客户端请求哪个模型都用它。",
        );
        form.select("/model_id", tr("Model that speaks", "使用的模型"), help, choices)
    };
    let budget = tr(
        "Where Cuecard keeps the history, older lines beyond this are left out of the prompt.",
        "由 Cuecard 保存聊天记录时，超出这个长度的较早内容不会放进提示词。",
    );
    let manage = view! { <a class="link help" href="/models">{tr("All models", "全部模型")}</a> }.into_any();
    view! {
        <Card title=tr("Model", "模型") aside=manage>
            {models.view(choice)}
            {form.amount("/history_budget", tr("Longest history, in characters", "聊天记录最多带多少字"), budget)}
        </Card>
    }
    .into_any()
}

fn self_report(form: Form) -> AnyView {
    let help = tr(
        "The model ends each reply with a hidden note of mood, relationship changes and a memory. Users never see it.",
        "模型在每条回复末尾附上一段隐藏标记，写明心情、关系变化和想记住的事。用户看不到。",
    );
    let cap =
        move || form.amount("/self_report_cap", tr("Most that a value moves in one turn", "每轮单项数值最多变动"), "");
    view! {
        <Card title=tr("Self-report", "自报心情")>
            {form.switch("/self_report", tr("Let the model report how it feels", "让模型自己报告感受"), help)}
            {when(move || form.get("/self_report") == true, cap)}
        </Card>
    }
    .into_any()
}

fn drift(form: Form) -> AnyView {
    let columns = [tr("Drift a day", "每天回归"), tr("Toward", "回归到"), tr("Daily limit", "每日上限")];
    let row = |&stat: &Stat| {
        let (key, name) = (stat.key(), state::stat_label(stat));
        let paths =
            [format!("/decay/{key}/per_day"), format!("/decay/{key}/baseline"), format!("/daily_gain_cap/{key}")];
        let cell = |(path, column): (&String, &str)| {
            view! { <td><NumberInput label=form.label(path, &format!("{}: {column}", capital(name))) placeholder="–" bare=true value=form.number(path) /></td> }
        };
        view! { <tr><th scope="row" class="sentence-case">{name}</th>{paths.iter().zip(columns).map(cell).collect_view()}</tr> }
    };
    let rows = Stat::ALL.iter().map(row).collect_view().into_any();
    let help = tr(
        "Drift lets energy recover overnight, or affection fade. A daily limit on gains stops flattery from farming it.",
        "回归让精力睡一觉就恢复，或让好感慢慢变淡；每日上限可以防止靠说好话刷好感。",
    );
    view! {
        <Card title=tr("Drift and daily limits", "回归与每日上限")>
            {note("help", help)}
            <table class="drift">
                <thead><tr><td />{columns.into_iter().map(|column| view! { <th scope="col">{column}</th> }).collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </Card>
    }
    .into_any()
}

fn books(form: Form) -> AnyView {
    let (all, ids) = (load::<Value>(|| "/api/world-books".into()), form.list("/world_book_ids"));
    let attached = Memo::new(move |_| ids.get());
    let others = Memo::new(move |_| {
        let (all, attached) = (all.get().unwrap_or_default(), attached.get());
        let offer = |book: &Value| Item::new(&words(&book["id"]), &name_of(book, &words(&book["id"])));
        items(&all["world_books"]).iter().map(offer).filter(|book| !attached.contains(&book.value)).collect::<Vec<_>>()
    });
    let row = move |id: String| {
        let name = name_of(&find(all, "world_books", &id), &id);
        view! {
            <div class="row">
                {icon(icons::BOOK)}
                <span class="grow"><a class="link" href=book_href(&id)>{name.clone()}</a></span>
                <Button class="ghost square small" icon=icons::CLOSE label=trf!("Detach {name}", "取消关联 {name}")
                    on_click=move || ids.set(ids.get().into_iter().filter(|kept| *kept != id).collect()) />
            </div>
        }
    };
    let attach = Bind::new(String::new, move |id| ids.set([ids.get(), vec![id]].concat()));
    let picker = move || {
        view! { <Picker label=tr("Attach a book", "关联世界书") adds=true items=others value=attach /> }.into_any()
    };
    let manage = view! { <a class="link help" href="/characters?tab=books">{tr("All world books", "全部世界书")}</a> }
        .into_any();
    let none = || note("help", tr("No book is attached.", "还没有关联世界书。"));
    view! {
        <Card title=tr("World books", "世界书") aside=manage>
            {dynamic(move || attached.get().into_iter().map(row).collect_view().into_any())}
            {when(move || attached.with(Vec::is_empty), none)}
            {when(move || others.with(|others| !others.is_empty()), picker)}
        </Card>
    }
    .into_any()
}
