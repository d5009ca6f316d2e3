//! Finds where a piece of template code ends. Code is never run, so the text that it controls goes with it.

/// Jinja's tags that have an `end…` tag.
const JINJA_BLOCKS: &[&str] = &["if", "for", "macro", "call", "unless", "case"];

/// A kind of tag, and how one such tag changes the number of open blocks.
struct Syntax {
    open: &'static str,
    close: &'static str,
    nesting: fn(&str) -> isize,
}

const SYNTAXES: [Syntax; 3] = [
    Syntax { open: "<%", close: "%>", nesting: javascript_nesting },
    Syntax { open: "{%", close: "%}", nesting: jinja_nesting },
    Syntax { open: "<script", close: "</script>", nesting: |_| 0 },
];

pub struct Finder<'a> {
    /// The card's text, in lower case.
    text: &'a str,
    /// The position of the last closing tag of each syntax. Without it, each tag that never closes would cost a search
    /// to the end of the text.
    last_closes: [Option<usize>; 3],
}

impl<'a> Finder<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, last_closes: SYNTAXES.each_ref().map(|syntax| text.rfind(syntax.close)) }
    }

    /// The end of the code that starts here, if any does. A block without an end takes the rest of the text.
    pub fn end_of(&self, start: usize) -> Option<usize> {
        let mut rest = self.text.get(start..)?;
        let starts_here = |(syntax, last_close): &(&Syntax, Option<usize>)| {
            // `<scripture>` is no script.
            let is_longer_word = |after: &str| syntax.open == "<script" && after.starts_with(char::is_alphanumeric);
            rest.strip_prefix(syntax.open).is_some_and(|after| !is_longer_word(after))
                && last_close.is_some_and(|last| last >= start + syntax.open.len())
        };
        let (syntax, _) = SYNTAXES.iter().zip(self.last_closes).find(starts_here)?;
        let mut depth = 0;
        while let Some((tag, after)) = rest.split_once(syntax.open).and_then(|(_, tag)| tag.split_once(syntax.close)) {
            depth += (syntax.nesting)(tag);
            rest = after;
            if depth <= 0 {
                return Some(self.text.len() - rest.len());
            }
        }
        Some(self.text.len())
    }
}

/// Counts braces, apart from those in strings, patterns and comments.
fn javascript_nesting(code: &str) -> isize {
    if code.starts_with('#') {
        return 0;
    }
    let (mut depth, mut chars, mut previous) = (0, code.chars(), '(');
    while let Some(c) = chars.next() {
        match c {
            '{' => depth += 1,
            '}' => depth -= 1,
            '"' | '\'' | '`' => skip_literal(&mut chars, c),
            '/' if chars.as_str().starts_with(['/', '*']) => {
                let end = if chars.as_str().starts_with('/') { "\n" } else { "*/" };
                chars = chars.as_str().split_once(end).unwrap_or_default().1.chars();
            }
            // Where a value is due, a slash starts a pattern and is no division.
            '/' if "(,=:!&|?".contains(previous) => skip_literal(&mut chars, c),
            _ => {}
        }
        if !c.is_whitespace() {
            previous = c;
        }
    }
    depth
}

fn skip_literal(chars: &mut std::str::Chars, closing: char) {
    while let Some(inner) = chars.next().filter(|inner| *inner != closing) {
        if inner == '\\' {
            chars.next();
        }
    }
}

fn jinja_nesting(tag: &str) -> isize {
    let word = tag.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or_default();
    let ends_block = word.strip_prefix("end").is_some_and(|name| JINJA_BLOCKS.contains(&name));
    isize::from(JINJA_BLOCKS.contains(&word)) - isize::from(ends_block)
}
