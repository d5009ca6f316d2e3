//! Numbers the turns that overlap in one character's conversation. Each holds a number of its own, so that
//! `every_n_turns` comes out as in some serial order, and one that fails gives its number back.

use crate::engine::Slot;

/// The lowest number that no committed turn has, and none of those that are open.
pub fn lowest_free(scene: &Slot, open: &[u64]) -> u64 {
    let mut taken = [open, &scene.turns_ahead].concat();
    taken.sort_unstable();
    taken.into_iter().fold(lowest_uncommitted(scene), |free, number| free + u64::from(number == free))
}

pub fn count(scene: &mut Slot, number: u64) {
    scene.turns += 1;
    scene.turns_ahead.push(number);
    while let Some(caught_up) = scene.turns_ahead.iter().position(|ahead| *ahead <= lowest_uncommitted(scene)) {
        scene.turns_ahead.remove(caught_up);
    }
}

pub fn uncount(scene: &mut Slot, number: u64) {
    scene.turns = scene.turns.saturating_sub(1);
    scene.turns_ahead.retain(|ahead| *ahead != number);
}

fn lowest_uncommitted(scene: &Slot) -> u64 {
    scene.turns.saturating_sub(scene.turns_ahead.len() as u64) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_turn_gives_its_number_to_the_next() {
        let mut scene = Slot::default();
        assert_eq!([lowest_free(&scene, &[]), lowest_free(&scene, &[1])], [1, 2]);
        count(&mut scene, 2);
        assert_eq!([lowest_free(&scene, &[1]), lowest_free(&scene, &[])], [3, 1]);
        count(&mut scene, 1);
        assert_eq!((lowest_free(&scene, &[]), scene.turns_ahead.len()), (3, 0));
        uncount(&mut scene, 2);
        assert_eq!(lowest_free(&scene, &[]), 2);
    }
}
