//! The five things that users write. The routes and the import read, check and save each of them the same way.

use crate::store::{Document, Library};
use crate::{prelude::*, turn::lore};
use validate::{Checked, Context};

pub trait Stored: Clone + PartialEq + Serialize + Send + 'static {
    const KIND: &str;
    /// What generated ids start with.
    const PREFIX: &str;
    /// In English and in Chinese.
    const NOUN: [&str; 2];

    fn read(json: &Value, context: &Context) -> Checked<Self>;
    fn id_and_name(&mut self) -> (&mut String, &mut String);
    fn held(library: &Library, id: &str) -> Option<Self>;
    fn save(self, tx: &Tx) -> Result<Self>;
    fn delete(tx: &Tx, id: &str) -> Result<()>;

    /// Takes from the stored one what no edit changes, puts secrets away, and warns of what only the store can tell.
    fn settle(self, _: &Tx, _old: Option<&Self>, _warnings: &mut Vec<Problem>) -> Result<Self> {
        Ok(self)
    }

    fn find(library: &Library, id: &str) -> Result<Self> {
        Self::held(library, id).ok_or_else(|| Failure::missing(Self::NOUN[0], Self::NOUN[1]))
    }
}

macro_rules! named {
    ($kind:literal, $prefix:literal, $noun:expr) => {
        const KIND: &str = $kind;
        const PREFIX: &str = $prefix;
        const NOUN: [&str; 2] = $noun;

        fn id_and_name(&mut self) -> (&mut String, &mut String) {
            (&mut self.id, &mut self.name)
        }
    };
}

macro_rules! shelved {
    ($($named:tt)*) => {
        named!($($named)*);

        fn held(library: &Library, id: &str) -> Option<Self> {
            Self::shelf(library).get(id).map(|held| Self::clone(held))
        }

        fn save(self, tx: &Tx) -> Result<Self> {
            tx.put(&self).map(|()| self)
        }

        fn delete(tx: &Tx, id: &str) -> Result<()> {
            if <Self as Stored>::KIND == <Group as Stored>::KIND {
                tx.clear_lines(id)?;
            }
            tx.remove::<Self>(id)
        }
    };
}

/// Reads a thing whose types say nearly all; `check` does the rest. The id stands in for a missing name.
fn plain<T: Stored + Default + serde::de::DeserializeOwned>(
    json: &Value,
    check: impl FnOnce(&mut T, &mut Vec<Problem>) -> Result<(), Problem>,
) -> Checked<T> {
    let mut warnings = crate::json::unknown_keys(json, &T::default());
    let read = lenient::read::<T>(json.clone()).and_then(|mut thing| {
        let (id, name) = thing.id_and_name();
        *id = id.trim().into();
        validate::stored_id(id)?;
        if name.trim().is_empty() {
            name.clone_from(id);
        }
        if name.is_empty() {
            return Err(Problem::new("/name", "required", say!("name is required", "请填写名称")));
        }
        check(&mut thing, &mut warnings).map(|()| thing)
    });
    Checked { problems: read.as_ref().err().cloned().into_iter().collect(), value: read.ok(), warnings }
}

fn within(path: &str, value: f64, most: f64) -> Result<(), Problem> {
    let message =
        say!("{value} is out of range: it must be from 0 to {most}", "{value} 超出范围：应在 0 到 {most} 之间");
    if (0.0..=most).contains(&value) { Ok(()) } else { Err(Problem::new(path, "out_of_range", message)) }
}

impl Stored for Hook {
    named!("hook", "hk", ["Hook", "钩子"]);

    fn read(json: &Value, context: &Context) -> Checked<Self> {
        validate::hook(json, context)
    }

    fn held(library: &Library, id: &str) -> Option<Self> {
        library.hook(id).ok().cloned()
    }

    fn settle(self, tx: &Tx, old: Option<&Self>, warnings: &mut Vec<Problem>) -> Result<Self> {
        let has_webhook = self.actions.iter().any(|action| matches!(action, Action::Webhook { .. }));
        let mut hook = if has_webhook { tx.seal(self, "actions", warnings)? } else { self };
        if let Some(named) = tx.library().character(&hook.character_id).filter(|named| named.id != hook.character_id) {
            let (name, id) = (&named.name, &named.id);
            let message = say!(
                "\"{name}\" is a name, and this character's turns go by its id, {id}",
                "“{name}”是名字，而这个角色的对话使用它的 ID：{id}"
            );
            warnings.push(Problem::new("/character_id", "name_for_id", message));
        }
        if let Some(old) = old {
            (hook.revision, hook.created_at, hook.updated_at) = (old.revision, old.created_at, old.updated_at);
        }
        Ok(hook)
    }

    fn save(self, tx: &Tx) -> Result<Self> {
        tx.save_hook(self)
    }

    fn delete(tx: &Tx, id: &str) -> Result<()> {
        tx.delete_hook(id)
    }
}

impl Stored for Workflow {
    shelved!("workflow", "wf", ["Workflow", "工作流"]);

    fn read(json: &Value, context: &Context) -> Checked<Self> {
        let mut checked = validate::workflow(json, context);
        checked.warnings.extend(crate::json::unknown_keys(json, &Self::default()));
        checked
    }

    fn settle(self, tx: &Tx, _: Option<&Self>, warnings: &mut Vec<Problem>) -> Result<Self> {
        tx.seal(self, "steps", warnings)
    }
}

impl Stored for Character {
    shelved!("character", "chr", ["Character", "角色"]);

    fn read(json: &Value, _: &Context) -> Checked<Self> {
        plain(json, |character: &mut Self, _| {
            for (&stat, decay) in &character.decay {
                if let Some(key) = ["baseline", "per_day"].iter().find(|key| json["decay"][stat.key()][key].is_null()) {
                    let message = say!("{key} is required", "请填写 {key}");
                    return Err(Problem::new(&format!("/decay/{}/{key}", stat.key()), "required", message));
                }
                within(&format!("/decay/{}/baseline", stat.key()), decay.baseline, stat.max())?;
                within(&format!("/decay/{}/per_day", stat.key()), decay.per_day, 1e9)?;
            }
            for (stat, cap) in &character.daily_gain_cap {
                within(&format!("/daily_gain_cap/{}", stat.key()), *cap, 1e9)?;
            }
            within("/self_report_cap", character.self_report_cap, 100.0)
        })
    }

    fn settle(self, tx: &Tx, _: Option<&Self>, warnings: &mut Vec<Problem>) -> Result<Self> {
        for (index, id) in self.world_book_ids.iter().enumerate().filter(|(_, id)| tx.get::<WorldBook>(id).is_none()) {
            let message = say!("the world book \"{id}\" is missing", "找不到世界书“{id}”");
            warnings.push(Problem::new(&format!("/world_book_ids/{index}"), "missing_book", message));
        }
        if let Some(other) = tx.library().character(&self.name).filter(|other| other.id != self.id) {
            let (name, theirs) = (&self.name, &other.id);
            let message = say!(
                "a bot that asks for \"{name}\" gets the character {theirs}; rename or delete one of the two",
                "机器人按名字“{name}”找到的是另一个角色 {theirs}；请给其中一个改名，或删掉它"
            );
            warnings.push(Problem::new("/name", "name_taken", message));
        }
        Ok(self)
    }
}

impl Stored for WorldBook {
    shelved!("world_book", "wb", ["World book", "世界书"]);

    fn read(json: &Value, _: &Context) -> Checked<Self> {
        plain(json, |book: &mut Self, warnings| {
            let mut taken = std::collections::HashSet::new();
            for (index, entry) in book.entries.iter_mut().enumerate() {
                within(&format!("/entries/{index}/probability"), entry.probability, 1.0)?;
                let mut spare = (index + 1..).map(|number| format!("e{number}"));
                while entry.id.is_empty() || !taken.insert(entry.id.clone()) {
                    entry.id = spare.next().unwrap_or_default();
                }
                for key in entry.keywords.iter().filter(|key| lore::pattern(key).is_some_and(|regex| regex.is_err())) {
                    let message = say!(
                        "the pattern {key} cannot be used, so it never matches",
                        "无法使用正则 {key}，它永远不会命中"
                    );
                    warnings.push(Problem::new(&format!("/entries/{index}/keywords"), "bad_pattern", message));
                }
            }
            Ok(())
        })
    }
}

impl Stored for Group {
    shelved!("group", "grp", ["Group", "群聊"]);

    fn read(json: &Value, _: &Context) -> Checked<Self> {
        plain(json, |group: &mut Self, _| {
            for (index, id) in group.character_ids.iter().enumerate() {
                validate::id(&format!("/character_ids/{index}"), id)?;
            }
            validate::id("/narrator_id", &group.narrator_id)
        })
    }

    fn settle(mut self, _: &Tx, old: Option<&Self>, _: &mut Vec<Problem>) -> Result<Self> {
        if let Some(old) = old {
            (self.turn_count, self.last_speaker) = (old.turn_count, old.last_speaker.clone());
        }
        Ok(self)
    }
}
