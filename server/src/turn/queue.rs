//! The turns that overlap in one character's conversation. Each holds a number of its own, so that `every_n_turns`
//! comes out as in some serial order, and one that fails gives its number back.

use super::{RECORD_LIFE, Turn, play::key};
use crate::{prelude::*, token};
use cuecard::engine::Owners;

#[derive(Serialize, Deserialize)]
struct Place {
    turn_id: String,
    root: String,
    /// What a repeat of its request would share with it.
    request: String,
    number: u64,
    /// Nothing once it has committed, ahead of a turn with a lower number.
    expires: Option<Time>,
}

pub struct Queue {
    key: String,
    places: Vec<Place>,
}

impl Queue {
    pub fn of(tx: &Tx, event: &Event) -> Result<Self> {
        let scene = Owners::of(&event.user_id, &event.conversation_id).scene;
        let key = format!("queue:{}", token::digest(&[&event.character_id, &scene]));
        let mut places: Vec<Place> = tx.record(&key)?.unwrap_or_default();
        places.retain(|place| place.expires.is_none_or(|end| end > tx.now));
        Ok(Self { key, places })
    }

    pub fn open_root(self, event: &Event, fingerprint: &str) -> Option<String> {
        let request = (!fingerprint.is_empty()).then(|| key("request", event, fingerprint))?;
        self.places
            .into_iter()
            .find(|place| place.expires.is_some() && place.request == request)
            .map(|place| place.root)
    }

    /// The number that another attempt at this turn holds, or else the lowest that is free.
    pub fn number(&self, root: &str, committed: u64) -> u64 {
        if let Some(place) = self.places.iter().find(|place| place.root == root) {
            return place.number;
        }
        let mut taken: Vec<u64> = self.places.iter().map(|place| place.number).collect();
        taken.sort_unstable();
        taken.into_iter().fold(self.next(committed), |free, number| free + u64::from(number == free))
    }

    /// The lowest number that no committed turn has.
    fn next(&self, committed: u64) -> u64 {
        committed.saturating_sub(self.places.iter().filter(|place| place.expires.is_none()).count() as u64) + 1
    }

    pub fn join(mut self, tx: &Tx, turn: &Turn) -> Result<()> {
        self.places.retain(|place| place.turn_id != turn.id());
        self.add(turn, Some(turn.expires));
        self.save(tx)
    }

    pub fn leave(mut self, tx: &Tx, turn: &Turn) -> Result<()> {
        self.places.retain(|place| place.turn_id != turn.id());
        self.save(tx)
    }

    /// `committed` counts this turn too.
    pub fn commit(mut self, tx: &Tx, turn: &Turn, committed: u64) -> Result<()> {
        if !turn.regenerated {
            self.add(turn, None);
        }
        self.places.retain(|place| place.expires.is_none() || place.turn_id != turn.id());
        while let Some(caught_up) =
            self.places.iter().position(|place| place.expires.is_none() && place.number <= self.next(committed))
        {
            self.places.remove(caught_up);
        }
        self.save(tx)
    }

    fn add(&mut self, turn: &Turn, expires: Option<Time>) {
        let request = key("request", &turn.event, &turn.fingerprint);
        self.places.push(Place {
            turn_id: turn.id().into(),
            root: turn.root.clone(),
            request,
            number: turn.number,
            expires,
        });
    }

    fn save(&self, tx: &Tx) -> Result<()> {
        tx.set_record(&self.key, "", RECORD_LIFE, &self.places)
    }
}
