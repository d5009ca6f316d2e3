//! The live preview: the real engine run on the draft, and buttons that fire the saved hook.

use super::outcome::{self, Outcome, dry_run};
use super::{backtest, cost, scenario::Scenario};
use crate::{prelude::*, rule::Editor, runs};
use cuecard::{
    api::{EventDetail, EventList, PastEvent},
    catalog,
    model::ConditionTrace,
};

#[derive(Clone, Copy)]
pub struct Preview {
    editor: Editor,
    scenario: Scenario,
    /// The dry run that shows the draft, or why there can be none.
    request: Memo<Option<Result<Value, String>>>,
    outcome: RwSignal<Option<Result<Outcome, String>>>,
    /// The request for which `outcome` holds a real model answer. Refreshes keep that outcome, since it cost money.
    paid_for: StoredValue<Option<Value>>,
}

impl Preview {
    pub fn new(editor: Editor) -> Self {
        let scenario = Scenario::new(editor.draft, editor.names);
        let asked = Memo::new(move |_| {
            let with = |mut hook: Value| {
                hook["enabled"] = true.into();
                let mut request = scenario.request();
                request["hooks"] = json!([hook]);
                request
            };
            editor.checked.get().filter(|_| scenario.is_ready()).map(|checked| checked.map(with))
        });
        let preview =
            Self { editor, scenario, request: asked, outcome: RwSignal::new(None), paid_for: StoredValue::new(None) };
        // `is_stale` is set when something that the request does not show may have changed the answer.
        let (busy, is_stale) = (StoredValue::new(false), StoredValue::new(false));
        // One request at a time, so that the answer follows a slider as it moves and never arrives out of order.
        let follow = move || async move {
            let mut answered = None;
            while let Some(Some(request)) =
                asked.try_get_untracked().filter(|asked| *asked != answered || is_stale.get_value())
            {
                is_stale.set_value(false);
                answered = Some(request.clone());
                let outcome = match request.clone() {
                    Ok(request) => dry_run(request).await.map_err(|failure| failure.text()),
                    Err(problem) => Err(problem),
                };
                if request.is_err() || preview.paid_for.try_get_value().flatten() != request.ok() {
                    preview.paid_for.try_set_value(None);
                    preview.outcome.try_set(Some(outcome));
                }
            }
            busy.try_set_value(false);
        };
        let ask = move || {
            is_stale.set_value(true);
            if asked.read_untracked().is_some() && !busy.get_value() {
                busy.set_value(true);
                spawn(follow());
            }
        };
        let minute = Memo::new(move |_| tab().now.get() / 60_000);
        Effect::new(move || {
            // Ask again when a real run, a reconnect, the stored state or the time may have changed the result.
            asked.track();
            tab().refreshes.track();
            minute.track();
            _ = scenario.stored();
            ask();
        });
        Effect::new(move || {
            spawn(async move {
                loop {
                    time::sleep(1000).await;
                    let Some(outcome) = preview.outcome.try_read_untracked() else { return };
                    if outcome.iter().flatten().any(Outcome::is_waiting) {
                        ask();
                    }
                }
            });
        });
        preview
    }

    pub fn verdicts(self) -> Signal<Vec<ConditionTrace>> {
        Memo::new(move |_| self.outcome.read().iter().flatten().flat_map(Outcome::verdicts).collect()).into()
    }

    pub fn view(self) -> AnyView {
        let names = self.editor.names;
        let is_on = Memo::new(move |_| self.editor.draft.get("/enabled") != false);
        let result = move || match &*self.outcome.read() {
            None => note("ruling", tr("Trying…", "正在试运行…")),
            Some(Err(cause)) => [note("ruling", tr("No preview yet", "暂时无法预览")), note("muted", cause)].into_any(),
            Some(Ok(outcome)) => outcome::view(outcome, is_on.get(), names),
        };
        let has_dice =
            |hook: &Value| ["\"chance\"", "random(", "pick("].iter().any(|sign| hook.to_string().contains(sign));
        let rolls = move || self.editor.draft.json.with(has_dice);
        let roll = move || {
            view! { <Button class="small" icon=icons::REFRESH label=tr("Roll again", "再掷一次") repeats=true on_click=move || self.scenario.roll() /> }.into_any()
        };
        view! {
            <section class="card preview" aria-label=tr("Try it", "试一试")>
                <header><h2>{tr("Try it", "试一试")}</h2>{note("help", tr("Live, and changes nothing", "实时预览，不会改变任何东西"))}</header>
                <div class="card-body">
                    {self.scenario.view(self.verdicts())}
                    <div class="row">{self.recent()}{when(rolls, roll)}{self.ask_model()}{backtest::button(self.editor)}</div>
                </div>
                <div class="result">{dynamic(result)}</div>
                {self.fire()}
            </section>
        }
        .into_any()
    }

    /// The preview runs at every keystroke, so it calls the model only when this button says so.
    fn ask_model(self) -> AnyView {
        let is_waiting = RwSignal::new(false);
        let ask = move || {
            let Some(Ok(shown)) = self.request.get_untracked() else { return };
            let mut request = shown.clone();
            request["ask_model"] = true.into();
            is_waiting.set(true);
            spawn(async move {
                let outcome = dry_run(request).await.map_err(|failure| failure.text());
                if self.request.try_get_untracked() == Some(Some(Ok(shown.clone()))) {
                    self.paid_for.set_value(Some(shown));
                    self.outcome.set(Some(outcome));
                }
                is_waiting.try_set(false);
            });
        };
        let button = move || {
            let label = tr("Try with the model", "用模型试一次");
            view! { <Button class="small" icon=icons::SPARK label disabled=Signal::from(is_waiting) on_click=ask /> }
                .into_any()
        };
        when(move || self.editor.draft.json.with(cost::asks_model), button)
    }

    /// Takes the scenario from a real event: the one that the query names, or one picked from the latest.
    fn recent(self) -> AnyView {
        let (draft, names) = (self.editor.draft, self.editor.names);
        let chosen = RwSignal::new(router::query("event").get_untracked());
        let detail = load::<EventDetail>(move || match chosen.get().as_str() {
            "" => String::new(),
            id => format!("/api/hooks/events/{}", api::encode(id)),
        });
        Effect::new(move || {
            detail.get().map_or_else(|| self.scenario.reset(), |detail| self.scenario.take(&detail.event))
        });
        let events =
            load::<EventList>(move || api::url("/api/hooks/events?limit=20", &[("event_type", &draft.text("/event"))]))
                .live();
        let items = Signal::derive(move || {
            let item = |past: &PastEvent| {
                let event = &past.event;
                let (character, user) = (names.of(catalog::Thing::Character, &event.character_id), &event.user_id);
                let label = format!("{character} · {user} · {}", time::relative(event.created_at));
                Item { help: cuecard::text::clip(&event.text("message"), 80), ..Item::new(&event.id, &label) }
            };
            let mut events = events.get().unwrap_or_default().events.clone();
            events.extend(detail.get().map(|detail| detail.event.clone()).filter(|past| !events.contains(past)));
            let own = (!chosen.read().is_empty()).then(|| Item::new("", tr("Start afresh", "恢复默认")));
            own.into_iter().chain(events.iter().map(item)).collect::<Vec<_>>()
        });
        let picker = move || {
            let placeholder = tr("Or take a recent real event", "或选一个最近的真实事件");
            view! { <div class="grow"><Picker label=tr("Recent event", "最近的事件") value=chosen items placeholder bare=true /></div> }.into_any()
        };
        when(move || !items.read().is_empty(), picker)
    }

    fn fire(self) -> AnyView {
        let editor = self.editor;
        let waiting = Signal::derive(move || editor.unsaved.get() || editor.path().is_none());
        let test = move || {
            let request = self.scenario.request();
            spawn(async move { runs::fire("/api/hooks/test", &request).await });
        };
        let real = move || {
            let mut request = self.scenario.request();
            let mut event = json!({ "type": request["event_type"], "context": request["state"] });
            for key in ["source", "character_id", "user_id", "conversation_id", "payload"] {
                event[key] = request[key].take();
            }
            spawn(async move { runs::fire("/api/events", &event).await });
        };
        let help = move || match waiting.get() {
            true => tr("Save the hook to fire it.", "保存之后就可以触发。"),
            false if editor.draft.get("/enabled") == false => {
                tr("The hook is switched off, so it will not fire.", "钩子已关闭，不会触发。")
            }
            false => tr(
                "Both reach every saved hook and show in Activity. A test changes nothing. A real event does: it is judged by the values above, but by the real time.",
                "两者都会交给所有已保存的钩子，并记入活动页。测试不改变任何东西；真实事件会生效，按上面的数值和真实时间判断。",
            ),
        };
        view! {
            <footer>
                <div class="row">
                    <Button icon=icons::PLAY label=tr("Send a test", "发送测试") disabled=waiting on_click=test />
                    <Button icon=icons::BOLT label=tr("Fire for real", "真实触发") disabled=waiting on_click=real />
                </div>
                <p class="help">{help}</p>
            </footer>
        }
        .into_any()
    }
}
