pub mod card_text;
pub mod lore;
