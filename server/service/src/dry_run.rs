//! A dry run: the same decision as for a posted event, of which only the history is committed.

use crate::error::{Error, Result};
use crate::names;
use crate::service::Service;
use crate::state::{self, Context, Needs, Stored};
use crate::{editing, leaderboard, models};
use chrono::Datelike;
use cuecard::api::{EventAnswer, EventRequest, TestRequest};
use cuecard::engine::custom::{Answers, Call};
use cuecard::engine::decide::{self, DryRun};
use cuecard::engine::{Pretend, Record, Rule, Rules, Setup, clock};
use cuecard::{Problem, make, say, validate};
use cuecard_store::Commit;
use cuecard_store::formats::Texts;
use cuecard_store::tables::events::{self, Origin};
use cuecard_store::tables::logs;
use serde_json::Value;

pub async fn test(service: &Service, request: TestRequest) -> Result<EventAnswer> {
    let library = service.refresh().await?;
    let drafts = request.hooks.as_deref().map(|hooks| drafts(service, hooks)).transpose()?;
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
    let (mut event, context) = make!(EventRequest {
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
    names::resolve(service, &mut event.character_id).await?;

    let (who, now) = (state::who(&event), request.now.unwrap_or_else(clock::now));
    let stored = service.store.load(Stored::load(&who, Needs::ALL, now)).await?;
    let time = (minute.is_some() || weekday.is_some()).then_some(Pretend { minute, weekday });
    let TestRequest { state, turn_count, force, ask_model, .. } = request;
    let dry = DryRun { state, turn_count, time, force, ask_model, used: None };
    let (seed, mut answers) = (request.seed.unwrap_or_else(|| fastrand::u64(..)), Answers::default());
    let (answer, mut outcome) = loop {
        let custom_actions = &service.registry;
        let given =
            Context { who: &who, library: &library, stored: &stored, answers: &answers, custom_actions, now, seed };
        let decided = {
            let lookup = given.lookup();
            let setup = Setup { rules: drafts.as_ref().unwrap_or(&library.rules), ..given.setup(&lookup) };
            decide::dry_run(setup, &event, &context, &dry)
        };
        match decided.map_err(|call| *call) {
            Ok(decided) => break decided,
            Err(Call::Question(question)) => {
                let answer = models::ask_helper(service, &question.prompt, &who, "").await;
                answers.note(question, answer.map_err(|error| error.message()));
            }
            Err(Call::Leaderboard(query)) => {
                let rows = leaderboard::rank(service, &query).await?;
                answers.note_leaderboard(query, rows);
            }
            Err(Call::Action(_)) => return Err(Error::internal("a dry run called an action")),
        }
    };

    // Drafts leave no record, since no stored hook could explain it.
    if drafts.is_none() {
        let at = clock::now();
        outcome.records.iter_mut().for_each(Record::shorten);
        let runs: Commit = outcome.work.logs.iter().map(|log| logs::add(log, &event.channel(), at)).collect();
        service.write((events::add(&outcome.records, Origin::Event, &Texts::default(), &[], at), runs)).await?;
        service.logged.notify_waiters();
    }
    Ok(answer)
}

fn drafts(service: &Service, hooks: &[Value]) -> Result<Rules> {
    let mut rules = Rules::default();
    for (index, json) in hooks.iter().enumerate() {
        let hook = editing::hooks::draft(service, json, &format!("/hooks/{index}"), &format!("draft_{index}"))?;
        rules.insert(Rule::new(hook, index as i64));
    }
    Ok(rules)
}
