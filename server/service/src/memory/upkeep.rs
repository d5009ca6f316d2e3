//! Has the helper model read a chat's new turns, and add, correct and drop the user's memories.
//!
//! No lock is held while the model is asked. Its answer is applied only to the turns and memories that have not changed
//! meanwhile.

use crate::error::Result;
use crate::service::Service;
use crate::state::{self, Changes, Context, Decision, Operation};
use crate::{models, recall};
use cuecard::api::{ChatMessage, Who};
use cuecard::engine::clock;
use cuecard::make;
use cuecard::model::{Character, Event, Memory, Time, Visibility};
use cuecard::prompt::recall::Query as Wanted;
use cuecard::prompt::upkeep::{self, MAX_LINE, MOST_TURNS};
use cuecard::prompt::{facts, past};
use cuecard_store::Query;
use cuecard_store::tables::jobs::{self, Job};
use cuecard_store::tables::memories::{self, NewVersion, Rewind, Version};
use cuecard_store::tables::{messages, turns};

/// How many characters of the new turns the model reads. Where there are more, it reads the latest.
const MOST_TEXT: usize = 32_000;
/// How many memories it is shown.
const RELATED: usize = 30;

pub async fn run(service: &Service, job: &Job) -> Result<()> {
    let chat: Event = job.body()?;
    let (who, library) = (state::who(&chat), service.library());
    let unread = service.store.read(turns::unread(&who, MOST_TURNS)).await?;
    let character = library.characters.get(&who.character_id).filter(|character| character.auto_memory_turns > 0);
    if let Some(character) = character.filter(|_| !unread.is_empty())
        && let Some(apply) = ask(service, character, chat, unread).await?
    {
        state::run(service, apply, None).await?;
    }
    service.write(jobs::delete(job)).await.map(drop)
}

/// Asks the model what to change. Returns `None` if there is nothing to read or its answer is unusable, and the turns
/// then stay unread.
async fn ask(service: &Service, character: &Character, chat: Event, unread: Vec<String>) -> Result<Option<Apply>> {
    let who = state::who(&chat);
    let lines = lines_of(service, &unread).await?;
    if lines.is_empty() {
        return Ok(None);
    }
    let shown = related(service, &who, &lines, chat.is_in_group()).await?;
    let today = clock::now().with_timezone(&service.library().zone).date_naive();
    let lang = past::language(Some(character), &lines, "");
    let prompt = upkeep::memory_prompt(&lines, &shown, &chat.text("user_name"), today, lang);
    let Some(wanted) = upkeep::read_changes(&models::ask_helper(service, &prompt, &who, "").await?) else {
        tracing::warn!("the helper model's answer to memory upkeep was not the JSON asked for, and changed nothing");
        return Ok(None);
    };
    Ok(Some(Apply { who, chat, read: unread, shown, wanted }))
}

/// Takes turn ids newest first, and returns their lines oldest first.
async fn lines_of(service: &Service, turn_ids: &[String]) -> Result<Vec<ChatMessage>> {
    let mut texts = service.store.read(messages::of_turns(turn_ids)).await?;
    let mut lines = Vec::new();
    for texts in turn_ids.iter().filter_map(|id| texts.remove(id)) {
        let said =
            [("assistant", texts.reply), ("user", texts.message)].into_iter().filter(|(_, text)| !text.is_empty());
        lines.extend(said.map(|(role, content)| make!(ChatMessage { role: role.into(), content })));
    }
    lines.truncate(upkeep::fitting(lines.iter().map(|line| line.content.chars().count()), MOST_TEXT));
    lines.reverse();
    Ok(lines)
}

/// Picks the memories to show the model. In a group, private ones are left out, so that none can be reworded into a
/// shared one.
async fn related(service: &Service, who: &Who, lines: &[ChatMessage], is_group: bool) -> Result<Vec<Memory>> {
    let (remembered, mut wanted) = (recall::remembered(service, who).await?, Wanted::default());
    for (role, weight) in [("assistant", 0.5), ("user", 1.0)] {
        lines.iter().filter(|line| line.role == role).for_each(|line| wanted.add(&line.content, MAX_LINE, weight));
    }
    if remembered.versions() > RELATED {
        wanted.vector = recall::query_vector(service, who, &remembered, "", lines).await;
    }
    Ok(recall::rank(&wanted, &remembered.standing(&Rewind::default(), is_group, clock::now()), RELATED))
}

struct Apply {
    who: Who,
    chat: Event,
    /// The turns that the model has read, newest first.
    read: Vec<String>,
    shown: Vec<Memory>,
    wanted: upkeep::Changes,
}

struct Loaded {
    unread: Vec<String>,
    /// The versions of the memories that were shown, and of those that hold a fact which the model wrote.
    versions: Vec<Version>,
}

impl Apply {
    /// Returns the memory with this id, if the model may change it: it was shown, has not changed since, and is not
    /// pinned.
    fn reachable<'a>(&self, id: &str, standing: &[&'a Version]) -> Option<&'a Version> {
        let shown = self.shown.iter().find(|memory| memory.id == id)?;
        let is_same = |memory: &Memory| memory.id == id && memory.content == shown.content && !memory.pinned;
        standing.iter().copied().find(|version| is_same(&version.memory))
    }

    /// The memory as one that was learned now, in this chat.
    fn learned(&self, mut memory: Memory, now: Time) -> Memory {
        memory.created_at = now;
        memory.visibility = Visibility::of_chat(&self.chat);
        memory.conversation_id.clone_from(&self.chat.conversation_id);
        memory
    }
}

impl Operation for Apply {
    type Loaded = Loaded;
    type Answer = ();

    fn who(&self) -> &Who {
        &self.who
    }

    async fn load<Q: Query>(&self, service: &Service, common: Q) -> Result<(Q::Output, Loaded)> {
        let ids: Vec<String> = self.shown.iter().map(|memory| memory.id.clone()).collect();
        let written = self.wanted.add.iter().chain(self.wanted.update.iter().map(|update| &update.content));
        let facts: Vec<i64> = written.map(|content| facts::key(content)).collect();
        // More turns may have been taken while the model worked.
        let query = (common, turns::unread(&self.who, 2 * MOST_TURNS), memories::named(&self.who, &ids, &facts));
        let (common, unread, versions) = service.store.load(query).await?;
        Ok((common, Loaded { unread, versions }))
    }

    fn decide(&self, context: Context, loaded: &Loaded) -> Decision<()> {
        let (mut changes, now) = (Changes::new(&context), context.now);
        // Nothing is applied if one of the turns has since been taken back, erased, or read by another run.
        let Some(latest) = self.read.first().filter(|_| self.read.iter().all(|id| loaded.unread.contains(id))) else {
            return Ok(((), changes));
        };
        let source = turns::upkeep_of(latest);
        changes.guarded([turns::mark_read(&self.read, &source)]);
        let mut standing = Rewind::default().standing(&loaded.versions, now);

        let mut written: Vec<i64> = Vec::new();
        let removals = self.wanted.remove.iter().map(|id| (id, None));
        let updates = self.wanted.update.iter().map(|update| (&update.id, Some(&update.content)));
        for (id, content) in updates.chain(removals) {
            let Some(old) = self.reachable(id, &standing) else { continue };
            let fact = content.map(|content| facts::key(content));
            if fact == Some(old.fact) {
                continue;
            }
            standing.retain(|version| version.seq != old.seq);
            let is_known = |fact: &i64| written.contains(fact) || standing.iter().any(|other| other.fact == *fact);
            // An update that only repeats another memory leaves that one, and drops this.
            match content.zip(fact.filter(|fact| !is_known(fact))) {
                Some((content, fact)) => {
                    let memory = self.learned(facts::reworded(&old.memory, content), now);
                    changes.guarded(state::revise(&self.who, old, &memory, &source));
                    written.push(fact);
                }
                None => {
                    let memory = &self.learned(old.memory.clone(), now);
                    changes.guarded([NewVersion { removed: true, ..NewVersion::of(memory, &source) }.add(&self.who)]);
                }
            }
        }
        for content in &self.wanted.add {
            let fact = facts::key(content);
            // A small model copies the notes that it was shown, which must not make them new or known to a group.
            if !written.contains(&fact) && !standing.iter().any(|version| version.fact == fact) {
                let memory = self.learned(make!(Memory { id: clock::new_id("mem"), content: content.clone() }), now);
                changes.guarded([NewVersion::of(&memory, &source).add(&self.who)]);
                written.push(fact);
            }
        }
        changes.news.has_lines = true;
        Ok(((), changes))
    }
}
