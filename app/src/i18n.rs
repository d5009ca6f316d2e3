//! The two languages. A page keeps its language until it is reloaded, so text need not be reactive.

use cuecard::Lang;
use std::cell::Cell;

thread_local! {
    static LANG: Cell<Lang> = const { Cell::new(Lang::En) };
}

pub fn lang() -> Lang {
    LANG.get()
}

pub fn set_lang(lang: Lang) {
    LANG.set(lang);
}

/// The English or the Chinese text.
pub fn tr(en: &'static str, zh: &'static str) -> &'static str {
    lang().pick(en, zh)
}

/// `format!` in the page's language: `trf!("{n} runs", "{n} 次运行")`.
macro_rules! trf {
    ($en:literal, $zh:literal $(,)?) => {
        match $crate::i18n::lang() {
            cuecard::Lang::En => format!($en),
            cuecard::Lang::Zh => format!($zh),
        }
    };
}

/// "1 hook", "1,200 hooks" or "3 个钩子".
pub fn count(n: u64, one: &str, many: &str, zh: &str) -> String {
    let (n, en) = (thousands(n), if n == 1 { one } else { many });
    trf!("{n} {en}", "{n} {zh}")
}

pub fn thousands(n: u64) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", thousands(n / 1000), n % 1000) }
}

/// "a, b and c", with the words given for the comma and for "and".
pub fn join(mut parts: Vec<String>, comma: &str, last: &str) -> String {
    let end = parts.pop().unwrap_or_default();
    if parts.is_empty() { end } else { format!("{}{last}{end}", parts.join(comma)) }
}
