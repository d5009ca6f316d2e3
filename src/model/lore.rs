//! World books: lore that enters the prompt when its keywords come up.

use super::Object;
use macro_rules_attribute::apply;

#[apply(wire!)]
pub struct WorldBook {
    pub id: String,
    pub name: String,
    pub description: String,
    pub entries: Vec<LoreEntry>,
    /// How many of the latest messages are searched for keywords.
    #[default = 2]
    pub scan_depth: u32,
    /// The most characters of lore that this book adds to one prompt.
    #[default = 6000]
    pub budget: u32,
    /// Whether the text of one entry can call up another.
    pub recursive: bool,
    /// What an imported book held beside the fields above, as it was written.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub kept: Object,
}

impl WorldBook {
    /// An empty book whose name is its id.
    #[doc(hidden)]
    pub fn named(id: &str) -> Self {
        Self { id: id.into(), name: id.into(), ..Self::default() }
    }

    /// Whether an entry already says the same for the same keywords.
    pub fn has(&self, entry: &LoreEntry) -> bool {
        self.entries.iter().any(|held| held.says_the_same_as(entry))
    }
}

impl LoreEntry {
    /// Its name, or else its first keyword, or else its id.
    pub fn title(&self) -> &str {
        if self.name.is_empty() { self.keywords.first().unwrap_or(&self.id) } else { &self.name }
    }

    #[doc(hidden)]
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.content == other.content && self.keywords == other.keywords && self.name == other.name
    }
}

#[apply(wire!)]
pub struct LoreEntry {
    pub id: String,
    pub name: String,
    pub content: String,
    /// Words, or regular expressions written as `/pattern/flags`.
    pub keywords: Vec<String>,
    pub secondary_keywords: Vec<String>,
    pub secondary_logic: SecondaryLogic,
    /// Any of these keeps the entry out.
    pub excluded_keywords: Vec<String>,
    pub case_sensitive: bool,
    /// Whether a keyword needs a word boundary, in scripts that have them. A pattern ignores this and `case_sensitive`.
    #[default = true]
    pub whole_words: bool,
    /// As a hook's conditions. They must hold as well.
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub conditions: Object,
    #[default = "event"]
    pub entry_type: String,
    /// Higher is kept first under the budget, and stands later in the prompt.
    #[default = 50]
    pub priority: i32,
    pub always_on: bool,
    #[default = true]
    pub enabled: bool,
    /// From 0 to 1.
    #[default = 1.0]
    pub probability: f64,
    /// Overrides the book's.
    pub scan_depth: Option<u32>,
    pub position: LorePosition,
    /// With `at_depth`, how many messages follow the entry.
    #[default = 4]
    pub depth: u32,
    /// Once called up, it stays for this many messages. A turn has two.
    pub sticky: u32,
    /// Afterwards, it stays away for this many messages.
    pub cooldown: u32,
    /// It waits until the chat has this many messages.
    pub delay: u32,
    /// It belongs only to the chats that opened with the greeting of this number.
    pub greeting: Option<u32>,
    /// Other entries cannot call it up.
    pub exclude_recursion: bool,
    /// It cannot call up other entries.
    pub prevent_recursion: bool,
    /// From 1: it waits for a search of other entries' text, after the entries with a lower number.
    pub delay_until_recursion: u32,
    /// Names, separated by commas. Of the entries that share one, a prompt takes one.
    pub group: String,
    /// Its share of the draw in its group.
    #[default = 100]
    pub group_weight: u32,
    /// It wins its group without a draw. Among several, the highest priority does.
    pub group_override: bool,
    /// It loses its group to any entry of which more keywords came up.
    pub group_scoring: bool,
    /// It neither counts toward the book's budget nor is cut by it.
    pub ignore_budget: bool,
    pub tags: Vec<String>,
    /// Came with a character card, so a client that holds the card sends it itself.
    pub from_card: bool,
    /// Set when a hook wrote the entry: whose chat it came from. Erasing them erases the entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<Author>,
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    pub kept: Object,
}

/// Where an entry stands in the prompt.
#[apply(word!)]
pub enum LorePosition {
    BeforeProfile,
    #[default]
    AfterProfile,
    /// Among the latest messages.
    AtDepth,
}

/// The user in whose chat a hook wrote something, or the conversation where there was no user.
#[apply(wire!)]
#[derive(Eq, Hash)]
pub struct Author {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub conversation_id: String,
}

impl Author {
    #[doc(hidden)]
    pub fn of(user_id: &str, conversation_id: &str) -> Self {
        let conversation_id = if user_id.is_empty() { conversation_id } else { "" };
        Self { user_id: user_id.into(), conversation_id: conversation_id.into() }
    }
}

/// What an entry asks of its secondary keywords, once a keyword is found.
#[apply(word!)]
pub enum SecondaryLogic {
    #[default]
    AndAny,
    NotAll,
    NotAny,
    AndAll,
}
