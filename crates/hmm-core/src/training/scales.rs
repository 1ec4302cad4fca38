//! The location and spread of each column, estimated so that outliers and ties do not move them.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use crate::emission::Block;

/// The median absolute deviation of a standard normal.
const NORMAL_MAD: f64 = 0.6744897501960817;

pub(super) struct Scales(pub Vec<Scale>);

/// The spreads are never zero. That of a constant column is its size, or one.
pub(super) struct Scale {
    /// The median.
    pub center: f64,
    /// A standard deviation, from the median deviation.
    pub spread: f64,
    /// The same or, for narrow clusters far apart, their own width: the median gap between distinct
    /// values times their number.
    pub local_spread: f64,
}

/// The scales of a block, once somebody has asked. Copies of the block can share them.
#[derive(Clone, Default)]
pub(super) struct LazyScales(Arc<OnceLock<Arc<Scales>>>);

impl Scales {
    pub fn of(block: Block<'_>) -> Arc<Self> {
        let each = (0..block.width()).map(|column| Scale::of(block.column(column)));
        let lazy = block.shared(LazyScales::default);
        Arc::clone(lazy.0.get_or_init(|| Arc::new(Self(each.collect()))))
    }
}

impl Scale {
    pub fn of(column: &[f64]) -> Self {
        let mut values: Vec<_> = column.iter().copied().filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(by_size);
        let center = values.get(values.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        let fallback = if center == 0.0 { 1.0 } else { center.abs() };
        let deviations = values.iter().map(|value| (value - center).abs());
        let spread =
            positive_median(deviations).map_or(fallback, |(median, _)| median / NORMAL_MAD);
        let gaps = positive_median(values.windows(2).map(|pair| pair[1] - pair[0]));
        Self {
            center,
            spread,
            local_spread: gaps.map_or(spread, |(gap, count)| spread.min(gap * count as f64)),
        }
    }
}

/// With no NaN about, this is quicker than the total order.
fn by_size(a: &f64, b: &f64) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// The median of the values above zero, and their number.
fn positive_median(values: impl Iterator<Item = f64>) -> Option<(f64, usize)> {
    let mut values: Vec<_> = values.filter(|&value| value > 0.0).collect();
    let (count, middle) = (values.len(), values.len().checked_sub(1)? / 2);
    Some((*values.select_nth_unstable_by(middle, by_size).1, count))
}
