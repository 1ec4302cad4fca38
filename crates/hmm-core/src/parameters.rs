//! The forms in which constructors take parameters, and the checks that they share.

use std::fmt::Display;

use nalgebra::{Dim, RawStorage};

use crate::{Error, Result};

/// The most states that a chain may have. Its matrix then takes 800 MB.
pub const MAX_STATES: usize = 10_000;

/// The most columns that a built-in family may observe.
pub const MAX_WIDTH: usize = 10_000;

/// The most steps that a forecast may look ahead, and the most frames that a summary may cover.
pub const MAX_STEPS: usize = 100_000_000;

/// The most paths that one call may ask for. Beyond two, their frames may total 2³⁰, which is 8 GiB.
pub const MAX_PATHS: usize = 1_000_000;

/// How far probabilities may be from summing to one. People type 0.666 and 0.333.
const SUM_TOLERANCE: f64 = 0.02;

/// A list of numbers: an array, a slice, a `Vec` or a nalgebra vector.
pub trait IntoVector {
    /// The numbers.
    fn to_vector(&self) -> Vec<f64>;
}

/// A matrix: an array, slice or `Vec` of rows, or a nalgebra matrix.
pub trait IntoMatrix {
    /// The rows.
    fn to_rows(&self) -> Vec<Vec<f64>>;
}

macro_rules! lists {
    ($([$($generics:tt)*] $numbers:ty, $rows:ty;)*) => {$(
        impl<$($generics)*> IntoVector for $numbers {
            fn to_vector(&self) -> Vec<f64> {
                self.to_vec()
            }
        }

        impl<Row: IntoVector, $($generics)*> IntoMatrix for $rows {
            fn to_rows(&self) -> Vec<Vec<f64>> {
                self.iter().map(Row::to_vector).collect()
            }
        }
    )*};
}

lists! {
    [] [f64], [Row];
    [] Vec<f64>, Vec<Row>;
    [const N: usize] [f64; N], [Row; N];
}

impl<T: IntoVector + ?Sized> IntoVector for &T {
    fn to_vector(&self) -> Vec<f64> {
        T::to_vector(self)
    }
}

impl<T: IntoMatrix + ?Sized> IntoMatrix for &T {
    fn to_rows(&self) -> Vec<Vec<f64>> {
        T::to_rows(self)
    }
}

impl<R: Dim, S: RawStorage<f64, R>> IntoVector for nalgebra::Vector<f64, R, S> {
    fn to_vector(&self) -> Vec<f64> {
        self.iter().copied().collect()
    }
}

impl<R: Dim, C: Dim, S: RawStorage<f64, R, C>> IntoMatrix for nalgebra::Matrix<f64, R, C, S> {
    fn to_rows(&self) -> Vec<Vec<f64>> {
        self.row_iter().map(|row| row.iter().copied().collect()).collect()
    }
}

/// The values that a parameter may take. None includes NaN or an infinity.
#[derive(Clone, Copy, Debug)]
pub enum Range {
    /// Any number.
    Finite,
    /// Above zero, with a finite reciprocal.
    Positive,
    /// Positive, and small enough for its log-gamma to be finite.
    Shape,
    /// Zero or more.
    NonNegative,
    /// From zero to one.
    Probability,
}

/// `value`, if it is in `range`.
pub(crate) fn check(name: impl Display, value: f64, range: Range) -> Result<f64> {
    let (holds, expected) = match range {
        Range::Finite => (true, "finite"),
        Range::Positive => (value >= f64::MIN_POSITIVE, "positive and finite"),
        Range::Shape => {
            ((f64::MIN_POSITIVE..=1e100).contains(&value), "positive and at most 1e100")
        }
        Range::NonNegative => (value >= 0.0, "finite and not negative"),
        Range::Probability => ((0.0..=1.0).contains(&value), "from 0 to 1"),
    };
    if holds && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::InvalidParameter { name: name.to_string(), value, expected })
    }
}

/// Checks that each of the list `name` is in `range`.
pub fn check_each(name: impl Display, values: &[f64], range: Range) -> Result<()> {
    let check = |(index, &value)| check(format_args!("{name}[{index}]"), value, range).map(drop);
    values.iter().enumerate().try_for_each(check)
}

/// Checks that the list `name` has `expected` entries.
pub fn check_length(name: impl Display, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::WrongLength { name: name.to_string(), expected, found })
    }
}

pub(crate) fn check_count(name: &'static str, found: usize, limit: usize) -> Result<usize> {
    if (1..=limit).contains(&found) {
        Ok(found)
    } else {
        Err(Error::InvalidCount { name, found, limit })
    }
}

pub(crate) fn check_paths(count: usize, frames: usize) -> Result<usize> {
    check_count("paths", count, ((1 << 30) / frames.max(1)).clamp(2, MAX_PATHS))
}

pub(crate) fn check_width(width: usize) -> Result<usize> {
    check_count("columns", width, MAX_WIDTH)
}

/// The width that all of `widths` agree on, of those that state one.
pub fn common_width(
    name: &'static str,
    widths: impl Iterator<Item = Option<usize>>,
) -> Result<Option<usize>> {
    let mut common = None;
    for (index, found) in widths.enumerate().filter_map(|(index, width)| Some((index, width?))) {
        let expected = *common.get_or_insert(found);
        if found != expected {
            return Err(Error::MixedWidths { name, index, expected, found });
        }
    }
    Ok(common)
}

/// Checks `len` probabilities. If they sum to one to rounding they keep their bits, and if they
/// come within 2% they are normalised.
pub fn distribution(name: impl Display, mut values: Vec<f64>, len: usize) -> Result<Vec<f64>> {
    check_length(&name, values.len(), len)?;
    check_each(&name, &values, Range::NonNegative)?;
    let sum: f64 = values.iter().sum();
    let (gap, rounding) = ((sum - 1.0).abs(), 2.0 * len as f64 * f64::EPSILON);
    if gap > SUM_TOLERANCE + rounding {
        return Err(Error::BadSum { name: name.to_string(), sum });
    }
    if gap > rounding {
        values.iter_mut().for_each(|value| *value /= sum);
    }
    Ok(values)
}

/// `counts` over their sum, unless that is too small to divide by.
pub(crate) fn proportions(counts: &[f64]) -> Option<Vec<f64>> {
    let total: f64 = counts.iter().sum();
    total.is_normal().then(|| counts.iter().map(|count| count / total).collect())
}

/// An index, drawn with these weights. One of weight zero is never drawn.
pub(crate) fn draw<R: rand::Rng + ?Sized>(rng: &mut R, weights: &[f64], total: f64) -> usize {
    let mut left = rand::RngExt::random::<f64>(rng) * total;
    let mut drawn = 0;
    for (index, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
        drawn = index;
        left -= weight;
        if left < 0.0 {
            break;
        }
    }
    drawn
}
