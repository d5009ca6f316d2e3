//! A posted event, and an admin's edit of the state.

use super::{Attempt, Stage, who};
use crate::{prelude::*, token};
use cuecard::engine::{Budget, Edit, Owners};

/// How long the events that share a `turn_id` share a budget.
const BUDGET_LIFE: TimeDelta = TimeDelta::hours(1);

pub fn post(tx: &Tx, attempt: &mut Attempt, event: &Event, context: Option<&StatePatch>) -> Result<EventAnswer> {
    let mut stage = Stage::enter(tx, attempt, who(event))?;
    let scene = || Owners::of(&event.user_id, &event.conversation_id).scene;
    let key = (!event.turn_id.is_empty()).then(|| format!("budget:{}", token::digest(&[&scene(), &event.turn_id])));
    let used: Option<Option<Budget>> = key.as_deref().map(|key| tx.record(key)).transpose()?;
    stage.turn_count =
        stage.standing.count_posted(&stage.library.rules, &event.kind, used.as_ref().map(Option::is_none));
    let (answer, outcome) = stage.play(&attempt.answers, |run| {
        run.work.budget = used.clone().flatten().unwrap_or_default();
        run.raise(event.clone(), context, None)?;
        Ok(run.answer())
    })?;
    stage.conclude(&outcome, event)?;
    if let Some(key) = key.filter(|_| used.flatten().as_ref() != Some(&outcome.work.budget)) {
        tx.set_record(&key, "", BUDGET_LIFE, &outcome.work.budget)?;
    }
    tx.touch(event)?;
    Ok(answer)
}

/// Sets the patch's values, and runs no hook.
pub fn edit(tx: &Tx, attempt: &mut Attempt, who: &Who, patch: &StatePatch) -> Result<State> {
    let mut stage = Stage::enter(tx, attempt, who.clone())?;
    let cause = make!(Change { source: ChangeSource::Admin, created_at: tx.now });
    let ((), outcome) = stage.play(&attempt.answers, |run| {
        Edit::setting(patch, &cause).into_iter().try_for_each(|edit| {
            let path = format!("/{}", edit.row.field.replacen('.', "/", 1));
            run.edit(edit).map_err(|cause| Problem::new(&path, "limit", say!("{cause}", "无法保存：{cause}")).into())
        })
    })?;
    let Who { character_id, user_id, conversation_id, .. } = who.clone();
    let event = make!(Event { character_id, user_id, conversation_id });
    stage.conclude(&outcome, &event)?;
    tx.introduce(who)?;
    Ok(stage.standing.state)
}
