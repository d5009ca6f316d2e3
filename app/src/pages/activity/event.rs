//! One event, with every hook that listened and why it did or did not fire.

use crate::{
    i18n::{count, thousands},
    prelude::*,
    rule::Names,
    runs,
};
use cuecard::{
    api::{EventDetail, TurnStatus, TurnSummary},
    catalog::{FIELDS, Thing},
    model::{Gate, Trace},
};

/// At most this many listening hooks are drawn. The rest are found by searching.
const MOST_SHOWN: usize = 30;

/// Open while the query names an event.
pub fn drawer(names: Names) -> AnyView {
    let id = router::query("event");
    let open = Bind::new(move || !id.read().is_empty(), |_: bool| router::set_query(&[("event", "")]));
    let detail = load::<EventDetail>(move || match id.get().as_str() {
        "" => String::new(),
        id => format!("/api/hooks/events/{}", api::encode(id)),
    });
    let title =
        move || detail.get().map_or(tr("Event", "事件").into(), |detail| runs::event_label(&detail.event.event.kind));
    view! { <Dialog title=Signal::derive(title) open class="drawer">{detail.view(move |detail| content(detail, names))}</Dialog> }.into_any()
}

fn facts(pairs: impl Iterator<Item = (String, String)>) -> AnyView {
    let fact = |(label, value): (String, String)| view! { <div><dt>{label}</dt><dd>{value}</dd></div> };
    view! { <dl class="details">{pairs.filter(|(_, value)| !value.is_empty()).map(fact).collect_view()}</dl> }
        .into_any()
}

fn content(detail: &EventDetail, names: Names) -> AnyView {
    let (event, state) = (detail.event.event.clone(), json!(detail.event.state));
    let raw = format!("{:#}", json!(event));
    let said = [("message", tr("Message", "消息")), ("reply", tr("Reply", "回复"))]
        .map(|(key, label)| (!event.text(key).is_empty()).then(|| runs::passage(label, &event.text(key))));
    let about = move || {
        let about = [
            (tr("Time", "时间"), time::stamp(event.created_at)),
            (tr("Character", "角色"), names.of(Thing::Character, &event.character_id)),
            (tr("User", "用户"), event.user_id.clone()),
            (tr("Conversation", "会话"), event.conversation_id.clone()),
            (tr("Channel", "频道"), event.channel().into()),
        ];
        facts(about.into_iter().map(|(label, value)| (label.into(), value)))
    };
    let known =
        FIELDS.iter().map(|field| (runs::field_label(field.value), runs::value_text(field.value, &state[field.value])));
    let variables = detail.event.state.vars.iter().map(|(name, value)| (name.clone(), runs::value_text("", value)));
    view! {
        {detail.event.test.then(|| note("callout accent", tr("This was a test, and changed nothing.", "这是一次测试，没有改变任何东西。")))}
        {detail.turn.as_ref().map(its_turn)}
        {dynamic(about)}
        {said}
        {listeners(detail, names)}
        <h3>{tr("The state that the hooks saw", "钩子当时看到的状态")}</h3>
        {facts(known.chain(variables))}
        {fold(tr("The event as JSON", "事件的 JSON"), RwSignal::new(false), move || snippet(raw.clone()))}
    }
    .into_any()
}

/// Links to the event's turn, and warns if the turn is open, failed or was taken back.
fn its_turn(turn: &TurnSummary) -> AnyView {
    let cause = runs::cause(&turn.error, &turn.error_zh);
    let (class, text) = match turn.status {
        TurnStatus::Open => {
            ("callout warn", tr("Its turn still waits for the reply.", "它所在的这轮对话还在等待回复。").into())
        }
        TurnStatus::Finished if turn.taken_back => {
            ("callout warn", tr("Its turn was taken back.", "它所在的这轮对话已被撤回。").into())
        }
        TurnStatus::Finished => ("callout", tr("This is one step of a turn.", "这是一轮对话中的一步。").into()),
        _ => (
            "callout bad",
            trf!(
                "Its turn failed, so nothing here took effect. {cause}",
                "它所在的这轮对话失败了，这里的内容都没有生效。{cause}"
            ),
        ),
    };
    view! {
        <div class=class>
            {note("grow", text)}
            <a class="button small" href=runs::turn_href(&turn.turn_id)>{tr("See the whole turn", "查看本轮详情")}</a>
        </div>
    }
    .into_any()
}

fn listeners(detail: &EventDetail, names: Names) -> AnyView {
    let (mut traces, logs) = (detail.trace.clone(), detail.logs.clone());
    if traces.is_empty() {
        let href = api::url("/hooks/new", &[("on", &detail.event.event.kind), ("event", &detail.event.event.id)]);
        return view! {
            <Empty icon=icons::BOLT title=tr("No hook listened for this event", "没有钩子监听这个事件")>
                <a class="button" href=href>{tr("Make one", "新建一个")}</a>
            </Empty>
        }
        .into_any();
    }
    traces.sort_by_key(|trace| (!trace.fired, matches!(trace.gate, Gate::Disabled | Gate::Scope)));
    let (all, fired) =
        (count(traces.len() as u64, "hook", "hooks", "个钩子"), traces.iter().filter(|trace| trace.fired).count());
    let (many, typed) = (traces.len() > MOST_SHOWN, RwSignal::new(String::new()));
    let shown = move || {
        let needle = typed.get().to_lowercase();
        let found: Vec<&Trace> =
            traces.iter().filter(|trace| trace.hook_name.to_lowercase().contains(&needle)).collect();
        let more = (found.len() > MOST_SHOWN).then(|| {
            let more = thousands((found.len() - MOST_SHOWN) as u64);
            note("help", trf!("and {more} more; search to find one", "还有 {more} 个，可通过搜索查找"))
        });
        found
            .into_iter()
            .take(MOST_SHOWN)
            .map(|trace| runs::trace(trace, &logs, names))
            .chain(more)
            .collect_view()
            .into_any()
    };
    let label = tr("Find a hook", "查找钩子");
    view! {
        <h3>{trf!("{all} listened, {fired} fired", "{all}监听，{fired} 个触发")}</h3>
        {many.then(|| view! { <TextInput label placeholder=label value=typed kind="search" class="search" bare=true /> })}
        <div class="stack">{dynamic(shown)}</div>
    }
    .into_any()
}
