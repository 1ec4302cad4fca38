//! What makes a float a count.

use std::rc::Rc;

use crate::emission::Block;

/// The mean of a state that has seen only zeros, so that other counts stay possible.
pub(crate) const LEAST_MEAN: f64 = 1e-10;

/// Above these, neighbouring whole numbers are the same float.
const MOST: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
const MOST_IN_SINGLE: f64 = (1_u64 << f32::MANTISSA_DIGITS) as f64;

/// From here up floats are whole. Adding it rounds, far quicker than a cast does.
const WHOLE: f64 = MOST / 2.0;

#[inline]
pub(crate) fn is_count(x: f64) -> bool {
    (0.0..=MOST).contains(&x) & ((x >= WHOLE) | (x + WHOLE - WHOLE == x))
}

/// A count as an index into a short table. One of 2^52 or more is merely past it.
#[inline]
pub(crate) fn short_index(count: f64) -> usize {
    (count + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits()).try_into().unwrap_or(usize::MAX)
}

/// Whether `f32` may have rounded this count. Its log-density is then NaN, which the caller gets as
/// a request for `f64`.
#[inline]
pub(crate) fn is_blurred(block: Block<'_>, x: f64) -> bool {
    block.is_single() & (x > MOST_IN_SINGLE)
}

/// Names a value of the row that is neither a count nor missing.
pub(crate) fn objection(x: &[f64]) -> Option<String> {
    let value = x.iter().find(|&&value| !value.is_nan() && !is_count(value))?;
    Some(format!("{value:?} is not a count: a whole number from 0 to 2^53"))
}

/// The one column of a block as indices into a table. What is not a count is past any table.
pub(super) struct Indices(pub Vec<usize>);

impl Indices {
    pub fn of(block: Block<'_>) -> Rc<Self> {
        let index = |&x: &f64| if is_count(x) { x as usize } else { usize::MAX };
        block.shared(|| Self(block.column(0).iter().map(index).collect()))
    }
}
