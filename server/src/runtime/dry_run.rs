//! A dry run: the same call to the engine, without the commit.

use super::{Stage, who};
use crate::prelude::*;
use chrono::Datelike;
use cuecard::engine::{Mode, Pretend, Rule, Rules, custom::Answers};

pub async fn test(app: &App, request: TestRequest) -> Result<EventAnswer> {
    let drafts = request.hooks.as_deref().map(|hooks| drafts(app, hooks)).transpose()?;
    let is_recorded = drafts.is_none();
    if request.now.is_some_and(|now| !(1970..=9999).contains(&now.year())) {
        let message = say!("the year must be from 1970 to 9999", "年份应在 1970 到 9999 之间");
        return Err(Problem::new("/now", "out_of_range", message).into());
    }
    let minute =
        request.time.as_deref().map(validate::minute_of_day).transpose().map_err(|problem| problem.under("/time"))?;
    let weekday =
        request.weekday.as_deref().map(validate::weekday).transpose().map_err(|problem| problem.under("/weekday"))?;
    let named = if request.event_type.trim().is_empty() { &TestRequest::default() } else { &request };
    let kind = named.event_type.clone();
    let (event, context) = make!(EventRequest {
        kind,
        source: request.source,
        conversation_id: request.conversation_id,
        character_id: request.character_id,
        user_id: request.user_id,
        group_id: request.group_id,
        payload: request.payload,
        metadata: request.metadata,
        context: request.context,
    })
    .into_event()?;
    let run = move |tx: &Tx| {
        let mut stage = Stage::open(tx, who(&event), request.now.unwrap_or(tx.now))?;
        if let Some(drafts) = drafts {
            Arc::make_mut(&mut stage.library).rules = drafts;
        }
        stage.standing.state.patch(&request.state);
        let counted = stage.standing.count_posted(&stage.library.rules, &event.kind, None);
        stage.turn_count = request.turn_count.unwrap_or(counted);
        stage.seed = request.seed.unwrap_or(stage.seed);
        stage.mode = if request.force { Mode::Forced } else { Mode::Dry };
        stage.pretend = (minute.is_some() || weekday.is_some()).then_some(Pretend { minute, weekday });
        let before = stage.standing.state.clone();
        let (mut answer, outcome) = stage.play(&Answers::default(), |run| {
            run.raise(event, Some(&context), None)?;
            Ok(run.answer())
        })?;
        answer.state_before = Some(before);
        if is_recorded {
            outcome.records.iter().try_for_each(|record| tx.add_event(record))?;
            outcome.work.logs.iter().try_for_each(|log| tx.add_log(log, tx.now))?;
        }
        Ok(answer)
    };
    if is_recorded { app.store.write(run).await } else { app.store.read(run).await }
}

fn drafts(app: &App, hooks: &[Value]) -> Result<Rules> {
    let mut rules = Rules::default();
    for (index, json) in hooks.iter().enumerate() {
        let mut checked = app.check(validate::hook, json);
        checked.problems =
            checked.problems.into_iter().map(|problem| problem.under(&format!("/hooks/{index}"))).collect();
        let (mut hook, _) = checked.accept(false)?;
        if hook.id.is_empty() {
            hook.id = format!("draft_{index}");
        }
        rules.insert(Rule::new(hook, index as i64));
    }
    Ok(rules)
}
