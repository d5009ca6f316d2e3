//! What the crate's property tests share.

use proptest::prelude::{Strategy, prop_oneof};
use proptest::test_runner::{Config, RngSeed};
use proptest::{collection::vec, sample::select};

/// Text that every parser must get through: wide and combining characters, and numbers that overflow each type.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    " ", "\n", "\u{3000}", "\0", "好", "你好，", "😀", "e\u{301}", "İ", "ﷺ", "１２", "0", "-1", "1e999", "NaN",
    "2147483648", "4294967296", "9223372036854775807", "99999999999999999999999",
];

/// Runs the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Up to `most` pieces in a row. Most are `fragments` of a grammar, and the others are awkward text.
pub fn text_of(fragments: &'static [&'static str], most: usize) -> impl Strategy<Value = String> + Clone {
    let piece = prop_oneof![4 => select(fragments), 1 => select(AWKWARD)];
    vec(piece, 0..=most).prop_map(|pieces| pieces.concat())
}

/// A number at or beyond the end of some range, or awkward text in its place.
pub fn edge_number() -> impl Strategy<Value = String> + Clone {
    #[rustfmt::skip]
    const EDGES: &[&str] = &[
        "0", "1", "2", "12", "23", "24", "31", "59", "60", "100", "101", "127", "128", "2027", "262143", "2147483647",
        "4294967295", "0.5",
    ];
    prop_oneof![3 => select(EDGES), 1 => select(AWKWARD)].prop_map(String::from)
}
