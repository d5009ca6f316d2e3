//! What is particular to one chat client: how it names its users, and what it writes into their messages.

/// Open WebUI's headers for the user's id, the user's name and the chat's id.
pub const USER_HEADER: &str = "x-openwebui-user-id";
pub const USER_NAME_HEADER: &str = "x-openwebui-user-name";
pub const CHAT_HEADER: &str = "x-openwebui-chat-id";
/// The fields in which OpenAI's SDKs name the user.
pub const USER_FIELDS: [&str; 2] = ["user", "safety_identifier"];

/// SillyTavern's generation types for calls that the character does not say.
pub const BACKGROUND_TYPES: [&str; 2] = ["quiet", "impersonate"];
pub const CONTINUE_TYPE: &str = "continue";
/// SillyTavern's own requests to go on, which its strict post-processing sends in the user's role.
const NUDGES: [&str; 3] = ["[Continue your last message", "[Continue the following message", "[Write the next reply"];
/// The brackets that presets put around an instruction.
const INSTRUCTION_BRACKETS: [(char, char); 3] = [('[', ']'), ('<', '>'), ('【', '】')];
/// Words that an instruction to a model seldom lacks, in lower case.
const INSTRUCTION_WORDS: &[&str] = &[
    "character",
    "reply",
    "replies",
    "respon",
    "roleplay",
    "role-play",
    "write",
    "narrat",
    "instruction",
    "system",
    "paragraph",
    "keep it short",
    "keep it brief",
    "ooc:",
    "回复",
    "角色",
    "扮演",
    "指令",
    "输出",
    "描写",
    "系统",
    "保持简",
    "字数",
];

/// Open WebUI starts its calls for titles, tags and searches with this, and also a message with retrieved knowledge.
const TASK_START: &str = "### Task:";
const TASK_HISTORY: &str = "<chat_history>";
/// Open WebUI puts retrieved knowledge between these tags, and the user's words after them.
const TASK_KNOWLEDGE: (&str, &str) = ("<context>", "</context>");

/// AstrBot adds text parts that start with these.
const ADDED_PARTS: [&str; 2] = ["<Quoted Message>", "[Related Knowledge Base Results]"];
/// AstrBot puts the time and similar notes between these tags.
const REMINDER: (&str, &str) = ("<system_reminder>", "</system_reminder>");

/// Whether a text part of a user's message was added by the client.
pub fn is_added_part(text: &str) -> bool {
    ADDED_PARTS.iter().any(|start| text.trim_start().starts_with(start))
}

/// Whether the only message of a request asks for a title or the like.
pub fn is_task(text: &str) -> bool {
    let before_knowledge = text.split_once(TASK_KNOWLEDGE.0).map_or(text, |(before, _)| before);
    text.trim_start().starts_with(TASK_START) && before_knowledge.contains(TASK_HISTORY)
}

/// A user's message without what a client wrote around it.
pub fn own_words(text: &str) -> String {
    let mut text = text.trim_start();
    if text.starts_with(TASK_START) {
        text = text.rsplit_once(TASK_KNOWLEDGE.1).map_or(text, |(_, after)| after);
    }
    let mut pieces = text.split(REMINDER.0);
    let first = pieces.next().into_iter();
    let rest = pieces.map(|piece| piece.split_once(REMINDER.1).map_or(piece, |(_, after)| after));
    first.chain(rest).collect::<String>().trim().into()
}

pub fn is_nudge(text: &str) -> bool {
    NUDGES.iter().any(|start| text.trim_start().starts_with(start))
}

pub fn is_bracketed(text: &str) -> bool {
    let text = text.trim();
    INSTRUCTION_BRACKETS.iter().any(|(open, close)| text.starts_with(*open) && text.ends_with(*close))
}

pub fn sounds_like_instruction(text: &str) -> bool {
    let text = text.to_lowercase();
    INSTRUCTION_WORDS.iter().any(|word| text.contains(word))
}

/// A message without the instructions that strict post-processing joined to it after a blank line.
pub fn without_joined_instructions(mut message: &str) -> &str {
    while let Some((before, last)) = last_bracketed(message)
        && sounds_like_instruction(last)
    {
        message = before.trim_end();
    }
    message
}

/// Splits off the bracketed text that a message ends with after a blank line. It may have blank lines of its own.
fn last_bracketed(message: &str) -> Option<(&str, &str)> {
    let (open, close) = INSTRUCTION_BRACKETS.iter().find(|(_, close)| message.trim_end().ends_with(*close))?;
    let (before, last) = message.split_at(message.rfind(&format!("\n\n{open}"))?);
    let is_one_pair = !last.trim().contains("\n\n") || last.matches(*close).count() == 1;
    is_one_pair.then_some((before, last))
}
