//! A character's name in place of its id.

use crate::error::Result;
use crate::service::Service;
use cuecard_store::tables::states;

/// Replaces a name that only one character has with that character's id, unless state is stored under the name, as it
/// is where a bot used the name before the character had a profile. An id costs no read.
pub async fn resolve(service: &Service, character: &mut String) -> Result<()> {
    let library = service.library();
    let Some(id) = library.id_for_name(character) else { return Ok(()) };
    if service.names_with_state.load().contains(character) {
        return Ok(());
    }
    if service.store.load(states::exist_for(character)).await? {
        service.names_with_state.rcu(|names| names.update(character.clone()));
    } else {
        *character = id.into();
    }
    Ok(())
}
