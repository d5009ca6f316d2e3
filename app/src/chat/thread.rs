//! Draws a stored transcript: alternate versions, folded turns that were taken back, and what each reply changed.

use super::{
    Exchange, History, Speaker, Version, bubble, load_turn, movement, reveal_button, said, timeline, user_label,
};
use crate::{i18n::count, load::keyed, prelude::*, usage};
use cuecard::{
    api::{Transcript, TranscriptMessage, TurnSummary},
    model::Change,
    text::clip,
};

/// Loads the transcript at this `/api/messages` path and keeps it current, including turns that were taken back.
pub fn load_transcript(path: Memo<String>) -> History<Transcript> {
    History::new(Memo::new(move |_| api::url(&path.get(), &[("details", "true")])), |page| page.next_cursor)
}

/// How a page wants its transcript drawn.
#[derive(Clone, Copy)]
pub struct Thread {
    /// Returns the name of the character with an id. Reactive.
    pub name_of: Callback<String, String>,
    /// Whether several users take part, whose names are then shown.
    pub is_group: bool,
    /// The turn that the page's side pane explains. With no such pane, the explanation unfolds under the reply.
    pub explained: Option<RwSignal<String>>,
    /// Returns the page's own buttons for the reply of a turn with this id.
    pub actions: Option<Callback<String, AnyView>>,
}

impl Thread {
    /// Each exchange is drawn once, so that a screen reader hears only the new ones and an open fold stays open.
    pub fn view(self, exchanges: Memo<Vec<Exchange>>) -> AnyView {
        let both_taken_back = |one: &Exchange, next: &Exchange| one.visible().is_none() && next.visible().is_none();
        keyed(move || exchanges.read().chunk_by(both_taken_back).map(|stretch| self.row(stretch.to_vec())).collect())
    }

    /// One exchange that the user sees, or a stretch of them that were taken back.
    fn row(self, stretch: Vec<Exchange>) -> Row {
        let lines = stretch.iter().flat_map(|exchange| &exchange.versions).flat_map(|version| &version.lines);
        // A line grows when the user has the reply continued.
        let key = lines.map(|line| format!("{} {} {};", line.id, line.taken_back, line.content.len())).collect();
        Row::new(key, move || match stretch.as_slice() {
            [exchange] if exchange.visible().is_some() => self.exchange(exchange.clone()),
            _ => self.folded(stretch.clone()),
        })
    }

    fn folded(self, stretch: Vec<Exchange>) -> AnyView {
        let turns = count(stretch.len() as u64, "turn", "turns", "轮对话");
        let label = trf!("{turns} taken back by an edit or a delete", "{turns}因编辑或删除被撤回");
        let content = move || stretch.iter().map(|exchange| self.exchange(exchange.clone())).collect_view().into_any();
        view! { <div class="folded">{fold(label, RwSignal::new(false), content)}</div> }.into_any()
    }

    fn exchange(self, exchange: Exchange) -> AnyView {
        let total = exchange.versions.len();
        let shown = RwSignal::new(exchange.visible_index().unwrap_or(total.saturating_sub(1)));
        let version = move || {
            let version = exchange.versions.get(shown.get());
            version.map(|version| untrack(|| self.version(version))).into_any()
        };
        view! { <div class="exchange">{dynamic(version)}{(total > 1).then(|| switcher(shown, total))}</div> }.into_any()
    }

    fn version(self, version: &Version) -> AnyView {
        let class = if version.is_taken_back() { "version taken-back" } else { "version" };
        let lines = version.lines.iter().cloned().map(|line| dynamic(move || self.line(&line)));
        view! { <div class=class>{lines.collect_view()}</div> }.into_any()
    }

    fn line(self, line: &TranscriptMessage) -> AnyView {
        let is_user = line.role == "user";
        let name = if is_user {
            user_label(&line.user_name, &line.user_id, "")
        } else {
            self.name_of.run(line.character_id.clone())
        };
        let speaker = match line.role.as_str() {
            "user" if self.is_group => Speaker::Participant(&name),
            "user" => Speaker::User(&name),
            "narrator" => Speaker::Narrator,
            _ => Speaker::Character(&line.character_id, &name),
        };
        let aside = (
            time::ago(line.created_at),
            line.spoke_first.then(|| badge("", tr("Spoke first", "主动开口"))),
            (line.taken_back && !is_user).then(|| badge("warn", tr("Taken back", "已撤回"))),
            self.actions.filter(|_| !is_user).map(|actions| actions.run(line.turn_id.clone())),
        );
        let body = (said(&line.content), line.turn.as_ref().map(|turn| self.footnote(turn)));
        bubble(speaker, body.into_any(), aside.into_any())
    }

    fn footnote(self, turn: &TurnSummary) -> AnyView {
        let (id, hooks) = (turn.turn_id.clone(), count(turn.hooks_triggered, "hook", "hooks", "个钩子"));
        let spent = turn.usage.as_ref().map(|spent| format!(" · {}", usage::sentence(spent))).unwrap_or_default();
        let label = trf!("Why: {hooks}{spent}", "为什么：{hooks}{spent}");
        let why = match self.explained {
            Some(explained) => reveal_button(label, explained, id),
            None => fold(label, RwSignal::new(false), move || timeline(load_turn(id.clone().into()))),
        };
        view! { <div class="footnote">{consequences(&turn.changes, &turn.memories)}{why}</div> }.into_any()
    }
}

/// What a turn changed, and what it had the character remember.
pub fn consequences(changes: &[Change], memories: &[String]) -> AnyView {
    let remembered = |memory: &String| {
        let memory = clip(memory, 80);
        badge("", trf!("remembered “{memory}”", "记住了“{memory}”"))
    };
    let badges: Vec<AnyView> =
        changes.iter().map(|change| badge("accent", movement(change))).chain(memories.iter().map(remembered)).collect();
    (!badges.is_empty()).then(|| view! { <div class="row consequences">{badges}</div> }).into_any()
}

/// The "‹ 2/2 ›" control. It wraps around, so that a focused button is never disabled.
fn switcher(shown: RwSignal<usize>, total: usize) -> AnyView {
    let step = move |by: usize| shown.update(|shown| *shown = (*shown + by) % total);
    view! {
        <div class="alternates" role="group" aria-label=tr("Versions of this turn", "这一轮的各个版本")>
            <Button class="ghost square small" icon=icons::LEFT label=tr("Previous version", "上一个版本") repeats=true on_click=move || step(total - 1) />
            {dynamic(move || note("", format!("{}/{total}", shown.get() + 1)))}
            <Button class="ghost square small" icon=icons::RIGHT label=tr("Next version", "下一个版本") repeats=true on_click=move || step(1) />
        </div>
    }
    .into_any()
}
