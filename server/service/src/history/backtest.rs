//! Runs a draft over the recorded events. It only reads, a page at a time, and works off the threads that serve requests.

use crate::editing;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::service::Service;
use cuecard::api::{Backtest, BacktestRequest};
use cuecard::engine::{backtest::Backtester, clock};
use cuecard::{Problem, Registry, say};
use cuecard_store::formats::Texts;
use cuecard_store::tables::events::{self, EventRow, Origin};
use cuecard_store::tables::messages;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

const ROWS_AT_ONCE: u32 = 500;
const MAX_DAYS: f64 = 36_500.0;
/// A draft whose templates use all their fuel on every event could otherwise run for hours.
const LONGEST: Duration = Duration::from_secs(30);

/// Some rows of history, oldest first, with the lines of those that are turns.
struct Page {
    rows: Vec<EventRow>,
    texts: HashMap<String, Texts>,
}

pub async fn backtest(service: &Service, request: BacktestRequest) -> Result<Backtest> {
    if !(request.days > 0.0 && request.days <= MAX_DAYS) {
        let message = say!("days must be above 0 and at most {MAX_DAYS}", "天数应大于 0，且不超过 {MAX_DAYS}");
        return Err(Problem::new("/days", "out_of_range", message).into());
    }
    let library = service.refresh().await?;
    let hook = editing::hooks::draft(service, &request.hook, "/hook", "draft")?;
    // One at a time, so that backtests never take more than one core.
    let _alone = service.locks.lock(vec!["backtest".into()]).await;
    let (pattern, since) = (hook.event.clone(), clock::now() - clock::seconds(request.days * 86_400.0));
    let (mut backtester, mut after, deadline) = (Backtester::new(hook), 0, Instant::now() + LONGEST);
    let newest = service.store.read(events::newest()).await?;
    loop {
        let rows = service.store.read(events::standing(&pattern, since, after..newest, ROWS_AT_ONCE)).await?;
        let Some(last) = rows.last() else { return Ok(backtester.finish()) };
        after = last.seq;
        let turn_ids: Vec<String> =
            rows.iter().filter(|row| row.origin() == Origin::Turn).map(|row| row.turn_id.clone()).collect();
        let texts = service.store.read((!turn_ids.is_empty()).then(|| messages::of_turns(&turn_ids))).await?;
        let (page, library, service) =
            (Page { rows, texts: texts.unwrap_or_default() }, library.clone(), service.clone());
        let work = move || {
            replay(&mut backtester, page, &library, &service.registry, deadline).map(|is_whole| (backtester, is_whole))
        };
        let is_whole;
        (backtester, is_whole) = tokio::task::spawn_blocking(work).await.map_err(Error::internal)??;
        if !is_whole {
            let mut backtest = backtester.finish();
            backtest.cut_short = true;
            return Ok(backtest);
        }
    }
}

/// Says whether it got through the page in time.
fn replay(
    backtester: &mut Backtester,
    page: Page,
    library: &Library,
    actions: &Registry,
    deadline: Instant,
) -> Result<bool> {
    let none = Texts::default();
    for row in page.rows {
        let texts = page.texts.get(&row.turn_id).filter(|_| row.origin() == Origin::Turn).unwrap_or(&none);
        for record in row.records(texts)? {
            let character = library.characters.get(&record.event.character_id).map(Arc::as_ref);
            backtester.hear(record, character, library, actions);
        }
        if Instant::now() > deadline {
            return Ok(false);
        }
    }
    Ok(true)
}
