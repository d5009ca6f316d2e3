//! What can still stop a hook whose conditions hold: its own chain, marks and cooldowns, channels, safety limits.

use super::Run;
use crate::clock;
use crate::engine::{Claim, Link, MAX_CHAIN_DEPTH, MAX_HOOKS_PER_TURN, MAX_RUNS_PER_TURN, Rule, Spent};
use crate::model::{Gate, Time, TriggerMode};
use crate::record::Record;
use chrono::TimeDelta;

impl Run<'_> {
    /// The claims that firing would make, or the gate that forbids it.
    pub(super) fn admit(&mut self, rule: &Rule, record: &mut Record, link: &Link) -> Result<Vec<Claim>, Gate> {
        let hook = &rule.hook;
        if link.chain.contains(&hook.id) {
            return Err(Gate::OwnChain);
        }
        if self.work.budget.spent.contains(&hook.id) {
            return Err(Gate::OncePerTurn);
        }
        let mut claims = Vec::new();
        for (gate, allowance, claim) in allowances(rule, record) {
            let spent = self.spent(&claim);
            if spent.committed + spent.reserved >= allowance {
                record.reserved.extend((spent.committed < allowance).then(|| hook.id.clone()));
                return Err(gate);
            }
            claims.push(claim);
        }
        self.permit(rule, record, link).map(|()| claims)
    }

    /// How much of an allowance is used, by stored claims and by those of this run.
    fn spent(&self, claim: &Claim) -> Spent {
        // This run's claims count whatever their time, since a turn's later step may come after midnight or after a
        // short cooldown has ended.
        let pending = Spent::by(&self.work.claims, &Claim { since: Time::UNIX_EPOCH, ..claim.clone() });
        let stored = self.setup.host.claims(claim);
        Spent { committed: stored.committed + pending.committed, latest: stored.latest.max(pending.latest), ..stored }
    }

    /// The whole seconds until a hook that is held back can fire again. `None` if a once-mark holds it back for good.
    pub(super) fn wait(&self, rule: &Rule, record: &Record) -> Option<f64> {
        let (now, zone) = (record.event.created_at, rule.zone.unwrap_or(record.zone));
        let mut free_at = now;
        for (gate, allowance, claim) in allowances(rule, record) {
            let spent = self.spent(&claim);
            free_at = free_at.max(match gate {
                _ if spent.committed + spent.reserved < allowance => now,
                Gate::Cooldown => spent.latest? + clock::seconds(rule.hook.cooldown_s?),
                // A day lasts from 23 to 25 hours, so 36 hours after midnight is always in the next one.
                Gate::DailyLimit => clock::start_of_day(claim.since + TimeDelta::hours(36), zone),
                _ => return None,
            });
        }
        Some((free_at - now).as_seconds_f64().ceil())
    }

    /// Checks the channel and the safety limits, which apply to a hook's `when_spent` as well as to its actions.
    pub(super) fn permit(&self, rule: &Rule, record: &Record, link: &Link) -> Result<(), Gate> {
        let hook = &rule.hook;
        let seen = self.work.budget.hooks.contains(&hook.id);
        if !hook.permissions.allow(&record.event.channel()) {
            Err(Gate::Channel)
        } else if link.depth > MAX_CHAIN_DEPTH {
            Err(Gate::ChainDepth)
        } else if !seen && self.work.budget.hooks.len() >= MAX_HOOKS_PER_TURN {
            Err(Gate::HooksPerTurn)
        } else if self.work.budget.runs >= MAX_RUNS_PER_TURN {
            Err(Gate::RunsPerTurn)
        } else {
            Ok(())
        }
    }
}

fn allowances(rule: &Rule, record: &Record) -> Vec<(Gate, u64, Claim)> {
    if !rule.makes_claims() {
        return Vec::new();
    }
    let (hook, event) = (&rule.hook, &record.event);
    let at = event.created_at;
    let claim = |slot: String, since, expires| Claim { hook_id: hook.id.clone(), slot, at, since, expires };
    let [conversation, user, cooling, day] = Claim::slots(&event.character_id, &event.user_id, &event.conversation_id);
    let mut all = Vec::new();
    match hook.trigger_mode {
        TriggerMode::OncePerConversation if !event.conversation_id.is_empty() => {
            all.push((Gate::OncePerConversation, 1, claim(conversation, Time::UNIX_EPOCH, None)));
        }
        TriggerMode::OncePerUser if !(event.user_id.is_empty() && event.conversation_id.is_empty()) => {
            all.push((Gate::OncePerUser, 1, claim(user, Time::UNIX_EPOCH, None)));
        }
        _ => {}
    }
    if let Some(cooldown) = hook.cooldown_s.filter(|seconds| *seconds > 0.0).map(clock::seconds) {
        all.push((Gate::Cooldown, 1, claim(cooling, at - cooldown + TimeDelta::microseconds(1), Some(at + cooldown))));
    }
    if let Some(limit) = hook.daily_limit.filter(|limit| *limit > 0) {
        let midnight = clock::start_of_day(at, rule.zone.unwrap_or(record.zone));
        all.push((Gate::DailyLimit, limit.into(), claim(day, midnight, Some(at + TimeDelta::days(2)))));
    }
    all
}
