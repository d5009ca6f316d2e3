//! An embedding, kept as one byte a dimension. That ranks as well as the full numbers do, in a quarter of the room.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};

#[derive(Clone, Debug, PartialEq)]
pub struct Vector {
    values: Box<[i8]>,
    length: f32,
}

impl Vector {
    /// Returns `None` if the numbers are all 0, or if one is not finite.
    pub fn new(numbers: &[f32]) -> Option<Self> {
        let largest = numbers.iter().fold(0.0, |largest: f32, number| largest.max(number.abs()));
        let scaled = numbers.iter().map(|number| (number / largest * 127.0).round() as i8);
        Self::of_values(scaled.collect()).filter(|_| numbers.iter().all(|number| number.is_finite()))
    }

    /// The weighted sum of some vectors' directions. `None` unless they all have the same dimensions.
    pub fn blend(parts: &[(Vector, f32)]) -> Option<Self> {
        let mut sum = vec![0.0; parts.first()?.0.dimensions()];
        for (vector, weight) in parts {
            if vector.dimensions() != sum.len() {
                return None;
            }
            for (total, value) in sum.iter_mut().zip(&vector.values) {
                *total += weight * f32::from(*value) / vector.length;
            }
        }
        Self::new(&sum)
    }

    fn of_values(values: Box<[i8]>) -> Option<Self> {
        let length = (dot(&values, &values) as f32).sqrt();
        (length > 0.0).then_some(Self { values, length })
    }

    pub fn dimensions(&self) -> usize {
        self.values.len()
    }

    /// The cosine of the angle between the two, if they can be compared.
    pub fn similarity(&self, other: &Self) -> Option<f64> {
        let cosine = || dot(&self.values, &other.values) as f64 / f64::from(self.length * other.length);
        (self.dimensions() == other.dimensions()).then(cosine)
    }

    /// The stored form, which must stay the same in every release.
    pub fn to_text(&self) -> String {
        STANDARD_NO_PAD.encode(self.values.iter().map(|value| value.cast_unsigned()).collect::<Vec<_>>())
    }

    pub fn from_text(text: &str) -> Option<Self> {
        Self::of_values(STANDARD_NO_PAD.decode(text).ok()?.into_iter().map(u8::cast_signed).collect())
    }
}

fn dot(one: &[i8], other: &[i8]) -> i64 {
    // A sum of this many products fits 32 bits, in which the processor adds many at once.
    const CHUNK: usize = 1 << 16;
    let part = |(one, other): (&[i8], &[i8])| -> i32 {
        one.iter().zip(other).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum()
    };
    one.chunks(CHUNK).zip(other.chunks(CHUNK)).map(part).map(i64::from).sum()
}
