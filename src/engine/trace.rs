//! Says why each hook did or did not fire.

use super::{MAX_CHAIN_DEPTH, MAX_HOOKS_PER_TURN, MAX_RUNS_PER_TURN, Rule, Rules};
use crate::model::{ConditionTrace, Gate, Hook, Scope, Trace};
use crate::record::Record;
use crate::{Message, catalog};

/// The trace of every hook that listens to the record's event. `rules` must be the set that the event met.
pub fn explain(rules: &Rules, record: &Record) -> Vec<Trace> {
    rules.select(|rule| rule.listens_to(&record.event.kind)).into_iter().map(|rule| trace(rule, record)).collect()
}

fn trace(rule: &Rule, record: &Record) -> Trace {
    let hook = &rule.hook;
    let conditions = rule.trace_conditions(record);
    let gate = match record.verdicts.iter().find(|(id, _)| *id == hook.id) {
        Some((_, gate)) => *gate,
        None if !hook.enabled => Gate::Disabled,
        None if !rule.in_scope(record) => Gate::Scope,
        None if record.muted => Gate::Muted,
        None if rule.unknown_condition.is_some() => Gate::UnknownCondition,
        None if record.timer_of.as_ref().is_some_and(|id| *id != hook.id) => Gate::OtherTimer,
        None => Gate::Conditions,
    };
    let Message { en, zh } = match gate {
        Gate::Conditions => unmet(&conditions),
        Gate::UnknownCondition => {
            let key = rule.unknown_condition.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
            say!("the condition \"{key}\" is unknown", "条件“{key}”无法识别")
        }
        _ if gate.is_allowance() && hook.when_spent.as_ref().is_some_and(|actions| !actions.is_empty()) => {
            let Message { en, zh } = reason(gate, hook, record);
            say!("{en}, so its when_spent ran instead", "{zh}，改为执行“次数用完时”的动作")
        }
        _ => reason(gate, hook, record),
    };
    Trace {
        hook_id: hook.id.clone(),
        hook_name: hook.name.clone(),
        event_id: record.event.id.clone(),
        event_type: record.event.kind.clone(),
        fired: gate == Gate::Fired,
        gate,
        reason: en,
        reason_zh: zh,
        conditions,
    }
}

/// Names the top-level conditions that failed.
fn unmet(conditions: &[ConditionTrace]) -> Message {
    let failed = || conditions.iter().filter(|row| !row.passed && row.path.matches('/').count() == 2);
    let subject = |row: &ConditionTrace| catalog::condition_info(&row.key).map_or("条件组", |info| info.subject.zh);
    let en = failed().map(|row| row.key.as_str()).collect::<Vec<_>>().join(", ");
    let zh = failed().map(subject).collect::<Vec<_>>().join("、");
    say!("conditions not met: {en}", "条件不满足：{zh}")
}

pub(super) fn reason(gate: Gate, hook: &Hook, record: &Record) -> Message {
    let event = &record.event;
    match gate {
        _ if record.reserved.contains(&hook.id) => say!(
            "another turn that was still open had reserved its run, and gives it back if it fails",
            "另一轮尚未结束的对话占用了这次触发；那一轮失败后会归还"
        ),
        Gate::Disabled => say!("the hook is disabled", "钩子已关闭"),
        Gate::Scope => {
            let (en, zh, mine, theirs) = match hook.scope {
                Scope::Conversation => ("conversation", "会话", &hook.conversation_id, &event.conversation_id),
                Scope::User => ("user", "用户", &hook.user_id, &event.user_id),
                _ => ("character", "角色", &hook.character_id, &event.character_id),
            };
            say!(
                "out of scope: the hook is for {en} \"{mine}\", the event for \"{theirs}\"",
                "不在适用范围：钩子只对{zh}“{mine}”生效，而事件来自“{theirs}”"
            )
        }
        Gate::UnknownCondition | Gate::Conditions => say!("conditions not met", "条件不满足"),
        Gate::OtherTimer => say!("this timer belongs to another hook", "这是另一个钩子的定时"),
        Gate::OwnChain => say!(
            "loop limit: the hook is part of the chain that raised this event",
            "循环限制：这个事件正是由该钩子所在的事件链引发的"
        ),
        Gate::OncePerTurn => say!("it has already fired once this turn (once_per_turn)", "本轮已经触发过一次"),
        Gate::OncePerConversation => {
            say!("it has already fired once in this conversation (once_per_conversation)", "在这个会话中已经触发过一次")
        }
        Gate::OncePerUser => {
            say!("it has already fired once for this user (once_per_user)", "对这位用户已经触发过一次")
        }
        Gate::Cooldown => {
            let seconds = hook.cooldown_s.unwrap_or_default();
            say!("its cooldown of {seconds} s has not passed (cooldown_s)", "{seconds} 秒的冷却时间还没过")
        }
        Gate::DailyLimit => {
            let limit = hook.daily_limit.unwrap_or_default();
            say!("it has reached its daily limit of {limit} (daily_limit)", "已达到每日 {limit} 次的上限")
        }
        Gate::Channel => match event.channel() {
            channel if channel.is_empty() => {
                say!("the hook is limited to some channels, and the event names none", "钩子限定了频道，而事件没有频道")
            }
            channel => say!("the hook may not run on the channel \"{channel}\"", "钩子不能在频道“{channel}”上运行"),
        },
        Gate::HooksPerTurn => say!(
            "the limit of {MAX_HOOKS_PER_TURN} hooks a turn was reached",
            "已达到每轮 {MAX_HOOKS_PER_TURN} 个钩子的上限"
        ),
        Gate::RunsPerTurn => say!(
            "the limit of {MAX_RUNS_PER_TURN} runs a turn was reached",
            "已达到每轮运行 {MAX_RUNS_PER_TURN} 次的上限"
        ),
        Gate::ChainDepth => {
            say!(
                "the chain depth limit of {MAX_CHAIN_DEPTH} levels was reached",
                "已达到事件链 {MAX_CHAIN_DEPTH} 层的深度上限"
            )
        }
        Gate::NotAsked => say!(
            "all else has passed, but a dry run asks the model only on request",
            "其他条件都已满足，但试运行默认不询问模型"
        ),
        Gate::Muted => {
            say!("the user was muted, so no hook heard the message", "角色暂时不理这位用户，消息没有触发任何钩子")
        }
        Gate::Stopped => say!("an earlier hook stopped this event (stop)", "前面的钩子跳过了之后的钩子"),
        Gate::Fired => say!("fired", "已触发"),
    }
}
