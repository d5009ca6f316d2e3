//! The live preview: the real engine run on the draft, and buttons that fire the saved hook.

use super::{backtest, cost, scenario::Scenario};
use crate::{
    prelude::*,
    rule::{Editor, Names},
    runs,
};
use cuecard::{
    api::{EventAnswer, EventDetail, EventList, PastEvent},
    catalog,
    model::{ConditionTrace, Gate, Trace},
};

#[derive(Clone, PartialEq)]
struct Outcome {
    trace: Trace,
    /// What the hook does or, if it would not fire, what it would have done.
    run: EventAnswer,
}

#[derive(Clone, Copy)]
pub struct Preview {
    editor: Editor,
    scenario: Scenario,
    /// The dry run that shows the draft, or why there can be none.
    request: Memo<Option<Result<Value, String>>>,
    outcome: RwSignal<Option<Result<Outcome, String>>>,
    /// The request for which `outcome` holds the model's answer. A refresh does not replace what was paid for.
    paid_for: StoredValue<Option<Value>>,
}

impl Outcome {
    /// Those of the hook's conditions, and those of each `if` that the run came to, by their pointers into the hook.
    fn verdicts(&self) -> Vec<ConditionTrace> {
        let mut all = self.trace.conditions.clone();
        for result in self.run.logs.iter().flat_map(|log| &log.results) {
            let list = if result.path.starts_with("when_spent") { "" } else { "/actions" };
            for mut row in result.conditions.iter().cloned() {
                row.path = format!("{list}/{}{}", result.path.replace('.', "/"), row.path);
                all.push(row);
            }
        }
        all
    }
}

async fn dry_run(mut request: Value) -> Result<Outcome, Failure> {
    let mut run: EventAnswer = api::read(&api::post("/api/hooks/test", &request).await?);
    let trace = run.trace.take().into_iter().flatten().next().unwrap_or_default();
    if !trace.fired && !run.logs.iter().any(|log| log.spent) {
        request["force"] = true.into();
        run = api::read(&api::post("/api/hooks/test", &request).await?);
    }
    Ok(Outcome { trace, run })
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
            editor.checked.get().map(|checked| checked.map(with))
        });
        let preview =
            Self { editor, scenario, request: asked, outcome: RwSignal::new(None), paid_for: StoredValue::new(None) };
        let busy = StoredValue::new(false);
        // One request at a time, so that the answer follows a slider as it moves and never arrives out of order.
        let follow = move || async move {
            let mut answered = None;
            while let Some(Some(request)) = asked.try_get_untracked().filter(|asked| *asked != answered) {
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
        Effect::new(move || {
            // A run can spend a once-mark, and a lost connection can come back.
            tab().pulse.track();
            if asked.read().is_some() && !busy.get_value() {
                busy.set_value(true);
                spawn(follow());
            }
        });
        preview
    }

    pub fn verdicts(self) -> Signal<Vec<ConditionTrace>> {
        Memo::new(move |_| self.outcome.read().iter().flatten().flat_map(Outcome::verdicts).collect()).into()
    }

    pub fn view(self) -> AnyView {
        let names = self.editor.names;
        let result = move || match &*self.outcome.read() {
            None => note("ruling", tr("Trying…", "正在试运行…")),
            Some(Err(cause)) => [note("ruling", tr("No preview yet", "暂时无法预览")), note("muted", cause)].into_any(),
            Some(Ok(outcome)) => result(outcome, names),
        };
        let has_dice =
            |hook: &Value| ["\"chance\"", "random(", "pick("].iter().any(|sign| hook.to_string().contains(sign));
        let rolls = move || self.editor.draft.json.with(has_dice);
        let roll = move || {
            view! { <Button class="small" icon=icons::REFRESH label=tr("Roll again", "再掷一次") on_click=move || self.scenario.roll() /> }.into_any()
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
                "Both reach every saved hook and show in Activity. A test changes nothing; a real event does, and keeps the real time.",
                "两者都会交给所有已保存的钩子，并记入活动页。测试不改变任何东西；真实事件会生效，且按真实时间判断。",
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

fn result(Outcome { trace, run }: &Outcome, names: Names) -> AnyView {
    let (class, verdict, heading) = match trace.fired {
        true => ("ruling good", tr("Would fire", "会触发"), tr("What it does", "它会这样做")),
        false if trace.gate == Gate::NotAsked => (
            "ruling",
            tr("Up to the model", "取决于模型的回答"),
            tr("What it would do if it fired", "如果触发，它会这样做"),
        ),
        false if run.logs.iter().any(|log| log.spent) => {
            ("ruling", tr("Used up", "次数已用完"), tr("What it does instead", "它会改为这样做"))
        }
        false => {
            ("ruling bad", tr("Would not fire", "不会触发"), tr("What it would do if it fired", "如果触发，它会这样做"))
        }
    };
    let symbol = match trace.gate {
        Gate::Fired => icons::BOLT,
        Gate::NotAsked => icons::SPARK,
        _ => icons::CLOSE,
    };
    let log = run.logs.first().cloned().unwrap_or_default();
    // Without the model, an `ask` shows among what is planned, and its lack of an answer is no fault.
    let is_unasked = run.planned.iter().any(|planned| planned.action == "ask");
    let asked = log.asked.iter().filter(|_| !is_unasked).map(runs::asked).collect_view();
    let shows_error = (log.actions_executed > 0 || trace.fired || log.spent) && !is_unasked;
    view! {
        <p class=class role="status">{icon(symbol)}{verdict}</p>
        {runs::reason(trace)}
        {runs::checks(&trace.conditions, names)}
        <div class="effects" data-heading=heading>
            {asked}
            {log.results.iter().map(|result| runs::action_result(result, names)).collect_view()}
            {runs::effects(&run.effects)}
            {run.planned.iter().map(runs::planned).collect_view()}
            {note("problem bad", if shows_error { log.error } else { String::new() })}
        </div>
    }
    .into_any()
}
