//! Dice formulas.

const MAX_DICE: u64 = 100;

/// The sum for `20`, `d20` or `2d6+1`. `draw` gives a random number for each die.
pub fn roll(formula: &str, draw: impl Fn(u64) -> u64) -> Option<i64> {
    let formula: String = formula.to_ascii_lowercase().split_whitespace().collect();
    let (dice, bonus) = formula.split_at(formula.find(['+', '-']).unwrap_or(formula.len()));
    let (count, sides) = dice.split_once('d').unwrap_or(("", dice));
    let count = if count.is_empty() { 1 } else { count.parse().ok().filter(|count| *count <= MAX_DICE)? };
    let sides: u32 = sides.parse().ok().filter(|sides| *sides > 0)?;
    let bonus: i32 = if bonus.is_empty() { 0 } else { bonus.parse().ok()? };
    let sum: i64 = (0..count).map(|die| (draw(die) % u64::from(sides)) as i64 + 1).sum();
    Some(sum + i64::from(bonus))
}
