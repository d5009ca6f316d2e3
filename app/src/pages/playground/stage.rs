//! The middle column: the chat, and the controls that move it on.

use super::play::Play;
use crate::{
    chat::{self, Composer, Speaker, bubble, said},
    form::alert,
    prelude::*,
};
use cuecard::api::StepKind;

pub fn pane(play: Play) -> AnyView {
    let names = Memo::new(move |_| play.scene.cast.get().into_iter().map(|(_, name)| name).collect::<Vec<_>>());
    let held = Signal::derive(move || play.busy.get() || names.with(Vec::is_empty));
    let typing = move || play.voice.model().is_none() && play.steps.with(|steps| !steps.is_empty());
    let fresh = move || play.lines.with(Vec::is_empty) && play.steps.with(Vec::is_empty);
    let lines = (
        when(move || play.history.failure().is_some(), move || play.history.view(|_| ().into_any())),
        when(fresh, move || dynamic(move || opening(play, names.get()))),
        chat::lines(move || play.lines.with(Vec::len), move |at| line(play, at)),
        dynamic(move || open_step(play)),
        dynamic(move || alert(play.failure.get())),
    );
    let playing = move || play.turns_left.get() > 0;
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
            {chat::no_model_notice(play.voice)}
            {chat::transcript(lines.into_any())}
            <Composer label=tr("Say something, or @ a name", "说点什么，或者 @ 某位角色") action=tr("Send", "发送") text=play.message
                busy=held names on_send=Callback::new(move |()| play.send()) />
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

fn line(play: Play, at: usize) -> AnyView {
    let shown = Memo::new(move |_| {
        let line = play.lines.with(|lines| lines.get(at).cloned().unwrap_or_default());
        let cue =
            play.added.with(|added| added.iter().find(|(added, _)| added.id == line.id).map(|(_, cue)| cue.clone()));
        (play.scene.name(&line.speaker_id), line, cue.filter(|cue| !cue.is_empty()))
    });
    dynamic(move || {
        let (name, line, cue) = shown.get();
        let speaker = match (line.narrator, line.speaker_id.as_str()) {
            (true, _) => Speaker::Narrator,
            (_, "") => Speaker::User,
            (_, id) => Speaker::Character(id, &name),
        };
        let why = cue.map(|cue| chat::reveal_button(tr("Why?", "为什么？"), play.shown_cue, cue));
        bubble(speaker, said(&line.content), why.into_any())
    })
}

/// The bubble of whoever is up: the model's words as they come, or a box for the user's.
fn open_step(play: Play) -> AnyView {
    let Some(step) = play.steps.with(|steps| steps.first().cloned()) else { return ().into_any() };
    let name = untrack(|| play.scene.name(&step.speaker_id));
    let (speaker, label) = match step.kind {
        StepKind::Narrator => (Speaker::Narrator, tr("Type the narration", "输入旁白").into()),
        _ => (Speaker::Character(&step.speaker_id, &name), trf!("Type {name}'s line", "输入{name}的台词")),
    };
    let skip = view! { <Button class="ghost small" label=tr("Skip", "跳过") disabled=play.busy on_click=move || play.skip() /> };
    if play.voice.model().is_none() {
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
