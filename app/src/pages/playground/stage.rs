//! The middle column: the chat, and the controls that move it on.

use super::play::Play;
use crate::{
    chat::{self, Composer, Speaker, bubble, said},
    form::alert,
    load::keyed,
    prelude::*,
};
use cuecard::{api::StepKind, model::GroupLine};

pub fn pane(play: Play) -> AnyView {
    let names = Memo::new(move |_| play.scene.cast.get().into_iter().map(|(_, name)| name).collect::<Vec<_>>());
    let held = Signal::derive(move || play.busy.get() || names.with(Vec::is_empty));
    let typing = move || play.by_hand.get() && play.part.with(Option::is_some);
    let lines = (
        when(move || play.scene.is_stored() && play.lines.with(Vec::is_empty), move || play.history.load.placeholder()),
        when(move || play.is_fresh(), move || dynamic(move || opening(play, names.get()))),
        play.history.earlier_button(),
        keyed(move || play.lines.read().iter().map(|said| line(play, said)).collect()),
        play.history.latest_button(),
        dynamic(move || open_part(play)),
        dynamic(move || alert(play.failure.get())),
    );
    let playing = move || play.turns_left.get() > 0;
    let cannot_send = Signal::derive(move || held.get() && !(play.busy.get() && playing()));
    view! {
        <section class="card chat-pane" aria-label=tr("Chat", "聊天")>
            <header>
                <Button class="small" icon=icons::STEP label=tr("Step", "下一句") disabled=Signal::derive(move || held.get() || typing())
                    on_click=move || play.step() />
                <button type="button" class="button small" disabled=move || names.with(Vec::is_empty) on:click=move |_| play.toggle_auto()>
                    {dynamic(move || icon(if playing() { icons::PAUSE } else { icons::PLAY }))}
                    {move || if playing() { tr("Pause", "暂停") } else { tr("Auto-play", "自动播放") }}
                </button>
                <span class="grow" />
                <Button class="ghost small" icon=icons::REFRESH label=tr("Reset", "重置") disabled=play.busy on_click=move || play.reset() />
            </header>
            {chat::no_model_notice(play.by_hand)}
            {chat::transcript(lines.into_any())}
            <Composer label=tr("Say something, or @ a name", "说点什么，或者 @ 某位角色") action=tr("Send", "发送") text=play.message
                busy=cannot_send names=Signal::derive(move || play.scene.names_and_aliases()) on_send=Callback::new(move |()| play.send()) />
        </section>
    }
    .into_any()
}

/// Lines to try, each of which shows another side of the WorldEngine.
fn opening(play: Play, names: Vec<String>) -> AnyView {
    let Some(name) = names.get(1).or(names.first()) else {
        let text = tr("Add two or more characters to the cast.", "先在成员里添加两位以上的角色。");
        return view! { <Empty icon=icons::PEOPLE title=tr("The stage is empty", "台上还没有人") text /> }.into_any();
    };
    let offer = |line: String| {
        let label = line.clone();
        let say = move || {
            play.message.set(line.clone());
            play.send();
        };
        view! { <Button class="small" label disabled=play.busy on_click=say /> }
    };
    let lines = [
        tr("Good evening, everyone.", "大家晚上好。").into(),
        trf!("@{name} what do you think?", "@{name} 你怎么看？"),
        tr("Let's go outside.", "我们去外面看看吧。").into(),
    ];
    let offers = lines.into_iter().map(offer).collect_view().into_any();
    let text = tr("Say a line, and see who answers and why.", "说一句话，看看谁来接，以及为什么。");
    view! { <Empty icon=icons::CHAT title=tr("The scene is set", "场景已就绪") text>{offers}</Empty> }.into_any()
}

fn line(play: Play, line: &GroupLine) -> Row {
    let name = match line.speaker_id.as_str() {
        "" => chat::user_label(&line.user_name, &line.user_id, ""),
        id => play.scene.name(id),
    };
    let (key, explained) = (format!("{} {name}", line.id), line.why.is_some());
    let GroupLine { id, speaker_id, user_id, narrator, content, .. } = line.clone();
    Row::new(key, move || {
        let speaker = match speaker_id.as_str() {
            _ if narrator => Speaker::Narrator,
            "" if user_id == chat::USER => Speaker::User(tr("You", "你")),
            "" => Speaker::Participant(&name),
            id => Speaker::Character(id, &name),
        };
        let why = explained.then(|| chat::reveal_button(tr("Why?", "为什么？").into(), play.shown_line, id.clone()));
        bubble(speaker, said(&content), why.into_any())
    })
}

/// The bubble of whoever is up: the model's words as they come, or a box for the user's.
fn open_part(play: Play) -> AnyView {
    let Some(part) = play.part.get() else { return ().into_any() };
    let name = untrack(|| play.scene.name(&part.speaker_id));
    let (speaker, label) = match part.kind {
        StepKind::Narrator => (Speaker::Narrator, tr("Type the narration", "输入旁白").into()),
        _ => (Speaker::Character(&part.speaker_id, &name), trf!("Type {name}'s line", "输入{name}的台词")),
    };
    let skip = view! { <Button class="ghost small" label=tr("Skip", "跳过") disabled=play.busy on_click=move || play.skip() /> };
    if play.by_hand.get() {
        let typing = view! {
            <Composer label action=tr("Say it", "说出这句") text=play.typed busy=play.busy on_send=Callback::new(move |()| play.submit_typed()) />
        };
        bubble(speaker, typing.into_any(), skip.into_any())
    } else if play.busy.get() {
        bubble(speaker, play.voice.bubble(), play.voice.stop_button())
    } else {
        let again = view! { <Button class="ghost small" icon=icons::REFRESH label=tr("Try again", "重试") on_click=move || play.step() /> };
        bubble(speaker, ().into_any(), (again, skip).into_any())
    }
}
