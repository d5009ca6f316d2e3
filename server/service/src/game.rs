//! The bundled affection game, which is only variables, tiers and hooks.

use crate::editing::{Edit, Stored, check, retry};
use crate::error::{Error, Result};
use crate::service::Service;
use crate::transfer::pack::bound_id;
use cuecard::model::{Character, Hook, NamedTier, Variable};
use cuecard::{Lang, lenient};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Deserialize)]
struct Game {
    variables: BTreeMap<String, Variable>,
    tiers: BTreeMap<String, Vec<NamedTier>>,
    hooks: Vec<Value>,
}

fn game(language: Lang) -> Result<Game> {
    let json =
        language.pick(include_str!("../../../content/game.en.json"), include_str!("../../../content/game.zh.json"));
    serde_json::from_str(json).map_err(Error::internal)
}

/// Adds the game's variables, tiers and hooks that the character lacks, and changes none that it has. Returns how many
/// hooks were added.
pub async fn add(service: &Service, character: &str, language: Option<Lang>) -> Result<u64> {
    retry(|| async {
        let mut edit = Edit::begin(service).await?;
        let mut character = Character::find(&edit.library, edit.library.character_id(character))?;
        let Game { mut variables, mut tiers, hooks } = game(language.unwrap_or_else(|| character.lang("")))?;
        variables.append(&mut character.variables);
        tiers.append(&mut character.tiers.into());
        (character.variables, character.tiers) = (variables, tiers.into());
        edit.put(&character);

        let mut added = 0;
        for mut json in hooks {
            let own_id = format!("game.{}", lenient::text(&json["id"]).unwrap_or_default());
            // The game may also have come in the character's card.
            let (id, id_from_card) = (format!("{}.{own_id}", character.id), bound_id(&character.id, &own_id));
            if [&id, &id_from_card].iter().all(|id| edit.library.rules.get(id).is_none()) {
                (json["id"], json["scope"], json["character_id"]) =
                    (id.into(), "character".into(), character.id.as_str().into());
                let (hook, _) = check(&service.registry, &|_| false, Hook::read, &json).accept(false)?;
                edit.save_hook(hook).await?;
                added += 1;
            }
        }
        edit.commit().await.map(|()| added)
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::game;
    use crate::editing::{Stored, check};
    use cuecard::{Lang, Registry, model::Hook};

    #[test]
    fn the_game_earns_no_warning_and_is_the_same_in_both_languages() {
        let [english, chinese] = [Lang::En, Lang::Zh].map(|language| {
            let read = |json| check(&Registry::new(), &|_| false, Hook::read, json).accept(true).unwrap().0;
            let outline =
                |hook: Hook| (hook.all_actions().count(), hook.id, hook.event, hook.priority, hook.daily_limit);
            game(language).unwrap().hooks.iter().map(read).map(outline).collect::<Vec<_>>()
        });
        assert_eq!(english, chinese);
    }
}
