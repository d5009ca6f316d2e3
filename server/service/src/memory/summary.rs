//! Has the helper model fold the lines that were cut from kept history into the chat's running summary.

use crate::error::Result;
use crate::service::Service;
use crate::turns::kept_history;
use crate::{models, state};
use cuecard::model::Event;
use cuecard::prompt::{past, upkeep};
use cuecard_store::tables::conversations::TranscriptId;
use cuecard_store::tables::jobs::{self, Job};
use cuecard_store::tables::{messages, windows};

/// How far back a summary that starts late, or starts over, reaches.
const MOST_LINES: u32 = 400;
/// How many characters of lines one call takes.
const MOST_TEXT: usize = 24_000;

/// Makes one call to the model. The job stays due while there are lines left to sum up.
pub async fn run(service: &Service, job: &Job) -> Result<()> {
    let chat: Event = job.body()?;
    let (who, library) = (state::who(&chat), service.library());
    let transcript = TranscriptId::of(&who, &chat.group_id);
    let window = service.store.read(windows::get(&transcript, &who.character_id)).await?;
    let cut = messages::between(&transcript, window.summed_until..window.from_position, MOST_LINES);
    let cut = service.store.read(cut).await?;
    let character = library.characters.get(&who.character_id).filter(|character| character.auto_memory_turns > 0);
    let Some(character) = character.filter(|_| !cut.is_empty()) else {
        return service.write(jobs::delete(job)).await.map(drop);
    };

    let lines = &cut[..upkeep::fitting(cut.iter().map(|line| line.content.chars().count()), MOST_TEXT)];
    let said = kept_history::messages(lines, transcript.is_group(), &who.character_id, &library);
    let prompt = upkeep::summary_prompt(&window.summary, &said, past::language(Some(character), &said, ""));
    let answer = models::ask_helper(service, &prompt, &who, "").await?;
    let summary = upkeep::read_summary(&answer);
    if summary.is_none() {
        tracing::warn!("the helper model's answer held no summary; the next cut asks again");
    }
    let is_done = summary.is_none() || lines.len() == cut.len();
    let fold = summary.map(|summary| windows::fold(&transcript, &who.character_id, &window, lines, &summary));
    let next = if is_done { jobs::delete(job) } else { jobs::start_afresh(job) };
    service.write((fold, next)).await.map(drop)
}
