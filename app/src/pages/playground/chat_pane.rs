//! The middle column: the chat, and the controls that move it on.

use super::player::Player;
use crate::{
    chat::{self, Composer, Speaker, bubble, said},
    form::alert,
    load::keyed,
    prelude::*,
};
use cuecard::{api::StepKind, model::GroupLine};

pub fn pane(player: Player) -> AnyView {
    let names = Memo::new(move |_| player.scene.cast.get().into_iter().map(|(_, name)| name).collect::<Vec<_>>());
    let is_disabled = Signal::derive(move || player.busy.get() || names.with(Vec::is_empty));
    let typing = move || player.by_hand.get() && player.part.with(Option::is_some);
    let lines = (
        when(
            move || player.scene.is_stored() && player.lines.with(Vec::is_empty),
            move || player.history.load.placeholder(),
        ),
        when(move || player.is_fresh(), move || dynamic(move || starter_lines(player, names.get()))),
        player.history.earlier_button(),
        keyed(move || player.lines.read().iter().map(|said| line(player, said)).collect()),
        player.history.latest_button(),
        dynamic(move || open_part(player)),
        dynamic(move || alert(player.failure.get())),
    );
    let playing = move || player.turns_left.get() > 0;
    let cannot_send = Signal::derive(move || is_disabled.get() && !(player.busy.get() && playing()));
    view! {
        <section class="card chat-pane" aria-label=tr("Chat", "聊天")>
            <header>
                <Button class="small" icon=icons::STEP label=tr("Step", "下一句") disabled=Signal::derive(move || is_disabled.get() || typing())
                    on_click=move || player.step() />
                <button type="button" class="button small" disabled=move || names.with(Vec::is_empty) on:click=move |_| player.toggle_auto()>
                    {dynamic(move || icon(if playing() { icons::PAUSE } else { icons::PLAY }))}
                    {move || if playing() { tr("Pause", "暂停") } else { tr("Auto-play", "自动播放") }}
                </button>
                <span class="grow" />
                <Button class="ghost small" icon=icons::REFRESH label=tr("Reset", "重置") disabled=player.busy on_click=move || player.reset() />
            </header>
            {chat::no_model_notice(player.by_hand)}
            {chat::transcript(lines.into_any())}
            <Composer label=tr("Say something, or @ a name", "说点什么，或者 @ 某位角色") action=tr("Send", "发送") text=player.message
                busy=cannot_send names=Signal::derive(move || player.scene.names_and_aliases()) on_send=Callback::new(move |()| player.send()) />
        </section>
    }
    .into_any()
}

/// Suggested first messages, each of which shows a different way of picking the speaker.
fn starter_lines(player: Player, names: Vec<String>) -> AnyView {
    let Some(name) = names.get(1).or(names.first()) else {
        let text = tr("Add two or more characters to the cast.", "先在成员里添加两位以上的角色。");
        return view! { <Empty icon=icons::PEOPLE title=tr("The stage is empty", "台上还没有人") text /> }.into_any();
    };
    let offer = |line: String| {
        let label = line.clone();
        let say = move || {
            player.message.set(line.clone());
            player.send();
        };
        view! { <Button class="small" label disabled=player.busy on_click=say /> }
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

fn line(player: Player, line: &GroupLine) -> Row {
    let name = match line.speaker_id.as_str() {
        "" => chat::user_label(&line.user_name, &line.user_id, ""),
        id => player.scene.name(id),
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
        let why = explained.then(|| chat::reveal_button(tr("Why?", "为什么？").into(), player.shown_line, id.clone()));
        bubble(speaker, said(&content), why.into_any())
    })
}

/// The current speaker's bubble: the streamed text, or a box for the user to type it in.
fn open_part(player: Player) -> AnyView {
    let Some(part) = player.part.get() else { return ().into_any() };
    let name = untrack(|| player.scene.name(&part.speaker_id));
    let (speaker, label) = match part.kind {
        StepKind::Narrator => (Speaker::Narrator, tr("Type the narration", "输入旁白").into()),
        _ => (Speaker::Character(&part.speaker_id, &name), trf!("Type {name}'s line", "输入{name}的台词")),
    };
    let skip = view! { <Button class="ghost small" label=tr("Skip", "跳过") disabled=player.busy on_click=move || player.skip() /> };
    if player.by_hand.get() {
        let typing = view! {
            <Composer label action=tr("Say it", "说出这句") text=player.typed busy=player.busy on_send=Callback::new(move |()| player.submit_typed()) />
        };
        bubble(speaker, typing.into_any(), skip.into_any())
    } else if player.busy.get() {
        bubble(speaker, player.stream.bubble(), player.stream.stop_button())
    } else {
        let again = view! { <Button class="ghost small" icon=icons::REFRESH label=tr("Try again", "重试") on_click=move || player.step() /> };
        bubble(speaker, ().into_any(), (again, skip).into_any())
    }
}
