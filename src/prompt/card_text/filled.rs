//! Text whose macros are filled in, and which knows what parts of it will be different next turn.

const PARAGRAPH_BREAK: &str = "\n\n";
/// The most characters of a paragraph that leaves the cached prefix whole.
const LONGEST_MOVED: usize = 300;

#[derive(Clone, Debug, Default)]
pub struct Filled {
    pieces: Vec<Piece>,
    /// Whether template code, or a macro that cannot be decided, was left out.
    pub has_code: bool,
    /// The words of `{{hidden_key}}`, which wake other lore and never reach the model.
    pub hidden_keys: String,
}

#[derive(Clone, Debug)]
struct Piece {
    text: String,
    changes: bool,
}

/// The paragraphs that are the same in every turn, and the others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Halves {
    pub stable: String,
    pub changing: String,
}

impl Filled {
    pub(super) fn stable(text: impl Into<String>) -> Self {
        Self { pieces: vec![Piece { text: text.into(), changes: false }], ..Self::default() }
    }

    pub(super) fn code() -> Self {
        Self { has_code: true, ..Self::default() }
    }

    /// The same text, marked as different from turn to turn if `changes` is set.
    pub(super) fn changing_if(mut self, changes: bool) -> Self {
        if changes {
            self.pieces = vec![Piece { text: self.text(), changes }];
        }
        self
    }

    pub(super) fn push(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(last) if !last.changes => last.text.push_str(text),
            _ => self.pieces.push(Piece { text: text.into(), changes: false }),
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        self.has_code |= other.has_code;
        self.hidden_keys.push_str(&other.hidden_keys);
        for piece in other.pieces {
            if piece.changes { self.pieces.push(piece) } else { self.push(&piece.text) }
        }
    }

    pub(super) fn trim_end(&mut self, is_trimmed: fn(char) -> bool) {
        if let Some(last) = self.pieces.last_mut() {
            last.text.truncate(last.text.trim_end_matches(is_trimmed).len());
        }
    }

    pub(super) fn trimmed(mut self) -> Self {
        self.trim_end(char::is_whitespace);
        if let Some(first) = self.pieces.first_mut() {
            first.text = first.text.trim_start().into();
        }
        self
    }

    pub fn text(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }

    pub fn changes(&self) -> bool {
        self.pieces.iter().any(|piece| piece.changes)
    }

    /// A paragraph moves as a whole, so that what changes keeps the words that explain it. Of a long one, only the
    /// lines that change move.
    pub fn halves(&self) -> Halves {
        let halve = |paragraph: Self| match paragraph.text() {
            text if !paragraph.changes() => (Some(text), None),
            text if text.chars().count() <= LONGEST_MOVED => (None, Some(text)),
            _ => {
                let (changing, stable): (Vec<_>, Vec<_>) = paragraph.split("\n").into_iter().partition(Self::changes);
                let joined = |lines: Vec<Self>| lines.iter().map(Self::text).collect::<Vec<_>>().join("\n");
                (Some(joined(stable)).filter(|text| !text.is_empty()), Some(joined(changing)))
            }
        };
        let (stable, changing): (Vec<_>, Vec<_>) = self.split(PARAGRAPH_BREAK).into_iter().map(halve).unzip();
        let joined = |half: Vec<Option<String>>| {
            half.into_iter().flatten().collect::<Vec<_>>().join(PARAGRAPH_BREAK).trim().to_owned()
        };
        Halves { stable: joined(stable), changing: joined(changing) }
    }

    /// Splits at each separator in the text that does not change.
    fn split(&self, separator: &str) -> Vec<Self> {
        let (mut all, mut current) = (Vec::new(), Self::default());
        for piece in &self.pieces {
            if piece.changes {
                current.pieces.push(piece.clone());
                continue;
            }
            let mut parts = piece.text.split(separator);
            current.push(parts.next().unwrap_or_default());
            all.extend(parts.map(|part| std::mem::replace(&mut current, Self::stable(part))));
        }
        all.push(current);
        all
    }
}

impl Halves {
    /// Adds a section. Each half that has text gets the label.
    pub fn add(&mut self, label: &str, section: Self) {
        for (half, text) in [(&mut self.stable, section.stable), (&mut self.changing, section.changing)] {
            if !text.is_empty() {
                let gap = if half.is_empty() { "" } else { PARAGRAPH_BREAK };
                half.extend([gap, label, &text]);
            }
        }
    }

    pub fn whole(self) -> String {
        let gap = if self.stable.is_empty() || self.changing.is_empty() { "" } else { PARAGRAPH_BREAK };
        self.stable + gap + &self.changing
    }
}
