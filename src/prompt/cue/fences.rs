//! Hides a Markdown code fence, or a pair of backticks, that holds nothing but tags.

/// Room for the backticks, a language's name and blank lines.
const MAX_HELD_BYTES: usize = 64;
/// This many backticks open a block, and fewer a span within one line.
const BLOCK_TICKS: usize = 3;

#[derive(Default)]
pub struct Fences {
    held: String,
    phase: Phase,
    /// The backticks that opened the code which is being shown, or 0.
    open_ticks: usize,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Showing,
    InTicks,
    /// The backticks have opened code, which has had no text yet.
    Opened {
        ticks: usize,
        has_tag: bool,
    },
    /// Within the backticks that close a hidden fence.
    Closing {
        ticks_left: usize,
    },
}

impl Fences {
    pub fn push_text(&mut self, c: char, shown: &mut String) {
        if c != '`' {
            self.end_ticks(shown);
        }
        match self.phase {
            Phase::Showing | Phase::InTicks if c == '`' => {
                self.held.push(c);
                self.phase = Phase::InTicks;
            }
            Phase::Opened { ticks: ticks_left, has_tag: true } | Phase::Closing { ticks_left } if c == '`' => {
                self.held.clear();
                self.phase =
                    if ticks_left > 1 { Phase::Closing { ticks_left: ticks_left - 1 } } else { Phase::Showing };
            }
            Phase::Opened { ticks, has_tag } => {
                let label = self.held.trim_start_matches(['`', ' ']);
                let is_label =
                    ticks >= BLOCK_TICKS && !has_tag && c.is_ascii_alphanumeric() && !label.contains([' ', '\n']);
                if (is_label || c.is_whitespace()) && self.held.len() < MAX_HELD_BYTES {
                    self.held.push(c);
                } else {
                    self.open_ticks = ticks;
                    self.release(shown);
                    self.push_text(c, shown);
                }
            }
            _ => {
                self.held.push(c);
                self.release(shown);
            }
        }
    }

    pub fn push_tag(&mut self, shown: &mut String) {
        self.end_ticks(shown);
        if let Phase::Opened { has_tag, .. } = &mut self.phase {
            *has_tag = true;
        }
    }

    /// A fence that was cut off after its tag stays hidden.
    pub fn end(&mut self, shown: &mut String) {
        if matches!(self.phase, Phase::Opened { has_tag: true, .. }) {
            self.held.clear();
        }
        self.release(shown);
    }

    /// Backticks within code, or at its end, are shown. Only those that open code can belong to a tag.
    fn end_ticks(&mut self, shown: &mut String) {
        if !matches!(self.phase, Phase::InTicks) {
            return;
        }
        let ticks = self.held.len();
        if self.open_ticks == 0 {
            self.phase = Phase::Opened { ticks, has_tag: false };
            return;
        }
        if ticks >= self.open_ticks {
            self.open_ticks = 0;
        }
        self.release(shown);
    }

    fn release(&mut self, shown: &mut String) {
        if self.open_ticks < BLOCK_TICKS && self.held.contains('\n') {
            self.open_ticks = 0;
        }
        shown.push_str(&self.held);
        self.held.clear();
        self.phase = Phase::Showing;
    }
}
