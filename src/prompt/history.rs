//! Cuts kept history down to a character's budget.

/// How many of the oldest lines to leave out. Lines are given oldest first, as their length and whether a user wrote
/// them. Nothing is cut while they fit. Then a quarter of the budget or more goes at once, so that the start of the
/// prompt stays the same for many turns and a provider's cache holds.
pub fn lines_to_cut(lines: &[(usize, bool)], budget: usize) -> usize {
    let mut total: usize = lines.iter().map(|(length, _)| length).sum();
    if total <= budget {
        return 0;
    }
    let mut cut = 0;
    for &(length, is_users) in lines {
        // Strict chat templates want a user's line first.
        if total <= budget - budget / 4 && is_users {
            break;
        }
        total -= length;
        cut += 1;
    }
    // If no user's line is left to start at, the newest lines that fit are kept anyway.
    let newest_first = lines.iter().rev().map(|(length, _)| *length);
    if cut == lines.len() { lines.len() - fitting(newest_first, budget - budget / 4) } else { cut }
}

/// How many of the first lengths add up to no more than `room`.
pub(super) fn fitting(lengths: impl Iterator<Item = usize>, room: usize) -> usize {
    let mut total = 0;
    let fits = |length: &usize| {
        total += length;
        total <= room
    };
    lengths.take_while(fits).count()
}

#[cfg(test)]
mod tests {
    use super::lines_to_cut;

    #[test]
    fn a_cut_frees_a_quarter_and_starts_at_a_users_line() {
        let exchanges = [(10, true), (10, false)].repeat(6);
        assert_eq!(lines_to_cut(&exchanges, 120), 0);
        assert_eq!(lines_to_cut(&exchanges, 119), 4);
        assert_eq!(lines_to_cut(&[(10, false); 12], 100), 5);
        assert_eq!(lines_to_cut(&[(500, true)], 100), 1);
    }
}
