//! Weighted moments that merge by the pairwise update of Chan, Golub and LeVeque. With `f` the
//! share of the second part and `δ` the difference of the means:
//!
//! ```text
//! mean = mean₁ + f δ        covariance = (1 − f) covariance₁ + f covariance₂ + f (1 − f) δ δᵀ
//! ```
//!
//! Each part is centred on its own mean, so nothing cancels however far the data is from zero.

use smallvec::{SmallVec, smallvec};

use super::anchor::Anchor;
use crate::Result;
use crate::emission::{Block, Safeguards, Trainable};

/// What an E-step learns about one emission: the total weight, the weighted mean and, if asked for,
/// the covariance of some features of its frames; or a histogram. A combinator keeps its parts' statistics inside.
///
/// ```
/// # use hmmkit::emission::Statistics;
/// let (mut first, mut second) = (Statistics::variances(1), Statistics::variances(1));
/// first.add(&[1e9 + 1.0], 1.0);
/// second.add(&[1e9 + 5.0], 1.0);
/// first.merge(&second);
/// assert_eq!((first.weight(), first.mean()[0], first.covariance()[0]), (2.0, 1e9 + 3.0, 4.0));
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Statistics {
    pub(super) weight: f64,
    mean: Vec<f64>,
    /// Empty, the diagonal, or the whole matrix.
    pub(super) covariance: Vec<f64>,
    /// For independent columns that may have gaps, the weight of each. Otherwise empty.
    pub(super) present: Vec<f64>,
    counts: Vec<f64>,
    parameters: Option<usize>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) anchor: Option<Box<Anchor>>,
    pub(super) parts: Vec<Statistics>,
}

impl Statistics {
    /// For the means of `width` features.
    pub fn means(width: usize) -> Self {
        Self::empty(width, 0)
    }

    /// For the means and variances of `width` features.
    pub fn variances(width: usize) -> Self {
        Self::empty(width, width)
    }

    /// For the means and the covariance matrix of `width` features.
    pub fn covariances(width: usize) -> Self {
        Self::empty(width, width * width)
    }

    /// As [`variances`](Self::variances), where each column counts only the values that it has.
    pub(crate) fn columns(width: usize) -> Self {
        Self { present: vec![0.0; width], ..Self::variances(width) }
    }

    /// For the total weight in each of `bins` bins, such as the symbols of an alphabet.
    pub fn histogram(bins: usize) -> Self {
        Self { counts: vec![0.0; bins], ..Self::means(0) }
    }

    fn empty(width: usize, entries: usize) -> Self {
        Self {
            weight: 0.0,
            mean: vec![0.0; width],
            covariance: vec![0.0; entries],
            present: Vec::new(),
            counts: Vec::new(),
            parameters: None,
            anchor: None,
            parts: Vec::new(),
        }
    }

    /// Adds further statistics, with weights of their own, that are merged along with these.
    pub fn with_parts(self, parts: impl IntoIterator<Item = Self>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    /// Says how many free parameters the emission has, for AIC and BIC. Without this it has one for
    /// each mean, variance and covariance, and for each bin but one; and those of its parts.
    pub fn with_parameters(self, count: usize) -> Self {
        Self { parameters: Some(count), ..self }
    }

    /// The sum of the weights; for a [`histogram`](Self::histogram), of all its bins.
    ///
    /// ```
    /// let mut sides = hmmkit::emission::Statistics::histogram(2);
    /// sides.counts_mut().copy_from_slice(&[1.5, 2.0]);
    /// assert_eq!(sides.weight(), 3.5);
    /// ```
    pub fn weight(&self) -> f64 {
        if self.counts.is_empty() { self.weight } else { self.counts.iter().sum() }
    }

    /// The weighted mean of each feature.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The weighted variances, or the covariance matrix row by row, divided by the total weight.
    pub fn covariance(&self) -> &[f64] {
        &self.covariance
    }

    /// The weight in each bin of a [`histogram`](Self::histogram).
    pub fn counts(&self) -> &[f64] {
        &self.counts
    }

    /// The same, to add to.
    pub fn counts_mut(&mut self) -> &mut [f64] {
        &mut self.counts
    }

    /// The statistics given to [`with_parts`](Self::with_parts).
    pub fn parts(&self) -> &[Self] {
        &self.parts
    }

    /// The same, to add to.
    pub fn parts_mut(&mut self) -> &mut [Self] {
        &mut self.parts
    }

    /// Adds the features of one frame. With a weight of zero they are ignored, whatever they are.
    ///
    /// # Panics
    /// If they are not as many as these statistics were made for.
    #[inline]
    pub fn add(&mut self, features: &[f64], weight: f64) {
        self.combine(weight, features, &[], &[]);
    }

    /// Adds each frame of a block, with its columns as the features. This is far faster than
    /// [`add`](Self::add).
    ///
    /// # Panics
    /// If the block has another width, or the weights another length.
    pub fn add_block(&mut self, block: Block<'_>, weights: &[f64]) {
        let mut moments: SmallVec<[_; 32]> =
            smallvec![0.0; self.mean.len() + self.covariance.len()];
        let (mean, scatter) = moments.split_at_mut(self.mean.len());
        let weight = block.kernels().moments(block.columns(), weights, mean, scatter);
        scatter.iter_mut().for_each(|entry| *entry /= weight);
        self.combine(weight, mean, scatter, &[]);
    }

    /// As [`add_block`](Self::add_block) for [`columns`](Self::columns), leaving out the gaps.
    pub(crate) fn add_columns(&mut self, block: Block<'_>, weights: &[f64]) {
        if !block.has_missing() {
            return self.add_block(block, weights);
        }
        let mut moments = vec![[0.0; 3]; block.width()];
        block.kernels().present_moments(block.columns(), weights, &mut moments);
        for (k, [weight, mean, scatter]) in moments.into_iter().enumerate() {
            self.combine_column(k, weight, mean, scatter / weight);
        }
        self.weight += block.total(weights);
    }

    /// Adds scatter that the features do not show, such as the variance of a missing value.
    pub(crate) fn add_scatter(&mut self, scatter: &[f64]) {
        if self.weight > 0.0 {
            self.covariance
                .iter_mut()
                .zip(scatter)
                .for_each(|(entry, extra)| *entry += extra / self.weight);
        }
    }

    /// Adds everything that `other` has seen.
    ///
    /// # Panics
    /// If it has another shape.
    pub fn merge(&mut self, other: &Self) {
        assert!(self.fits(other), "statistics of another shape");
        self.combine(other.weight, &other.mean, &other.covariance, &other.present);
        self.counts.iter_mut().zip(&other.counts).for_each(|(count, other)| *count += other);
        self.parts.iter_mut().zip(&other.parts).for_each(|(part, other)| part.merge(other));
    }

    /// Multiplies the weight of everything seen so far by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.weight *= factor;
        self.counts.iter_mut().chain(&mut self.present).for_each(|count| *count *= factor);
        self.parts.iter_mut().for_each(|part| part.scale(factor));
    }

    /// Whether both have one shape, and that is a shape that a constructor gives.
    pub(super) fn fits(&self, other: &Self) -> bool {
        let shape = |one: &Self| {
            [
                one.mean.len(),
                one.covariance.len(),
                one.present.len(),
                one.counts.len(),
                one.parts.len(),
            ]
        };
        let width = self.mean.len();
        shape(self) == shape(other)
            && [0, width].contains(&self.present.len())
            && self.covariance.len() >= self.present.len()
            && [0, width, width * width].contains(&self.covariance.len())
            && self.parts.iter().zip(&other.parts).all(|(ours, theirs)| ours.fits(theirs))
    }

    /// The free parameters, but for those of Gaussians, which may be tied or frozen.
    pub(super) fn parameters(&self) -> usize {
        let width = self.mean.len();
        let spread = if self.covariance.len() > width {
            width * (width + 1) / 2
        } else {
            self.covariance.len()
        };
        let parts = || self.parts.iter().map(Self::parameters).sum::<usize>();
        self.parameters
            .unwrap_or_else(|| width + spread + self.counts.len().saturating_sub(1) + parts())
    }

    /// Takes the second moments about `mean` in place of the data's own.
    pub(super) fn recenter(&mut self, mean: &[f64]) {
        let width = mean.len();
        let pairs = self.covariance.len() / width;
        for (index, entry) in self.covariance.iter_mut().enumerate() {
            let (row, column) =
                if pairs == 1 { (index, index) } else { (index / width, index % width) };
            *entry += (self.mean[row] - mean[row]) * (self.mean[column] - mean[column]);
        }
        self.mean.copy_from_slice(mean);
    }

    /// An empty `covariance` stands for zeros, and an empty `present` for `weight` in each column.
    #[inline]
    pub(super) fn combine(
        &mut self,
        weight: f64,
        mean: &[f64],
        covariance: &[f64],
        present: &[f64],
    ) {
        let width = self.mean.len();
        assert_eq!(mean.len(), width, "the number of features");
        if weight == 0.0 {
            return;
        }
        let has_gaps =
            |present: &[f64], weight| present.iter().fold(false, |any, &own| any | (own != weight));
        if has_gaps(&self.present, self.weight) || has_gaps(present, weight) {
            for (k, &mean) in mean.iter().enumerate() {
                self.combine_column(
                    k,
                    *present.get(k).unwrap_or(&weight),
                    mean,
                    *covariance.get(k).unwrap_or(&0.0),
                );
            }
            self.weight += weight;
            return;
        }
        let total = self.weight + weight;
        let (old, new) = (self.weight / total, weight / total);
        // The products are grouped so that the matrix stays exactly symmetric.
        let shares = (old * new).sqrt();
        if self.covariance.len() > width {
            for (row, entries) in self.covariance.chunks_exact_mut(width).enumerate() {
                let apart = entries.iter_mut().zip(mean.iter().zip(&self.mean));
                let left = shares * (mean[row] - self.mean[row]);
                apart.for_each(|(entry, (theirs, ours))| {
                    *entry = old * *entry + left * (shares * (theirs - ours));
                });
            }
        } else {
            for (entry, (theirs, ours)) in
                self.covariance.iter_mut().zip(mean.iter().zip(&self.mean))
            {
                *entry = old * *entry + (shares * (theirs - ours)).powi(2);
            }
        }
        self.covariance
            .iter_mut()
            .zip(covariance)
            .for_each(|(entry, theirs)| *entry += new * theirs);
        self.mean
            .iter_mut()
            .zip(mean)
            .for_each(|(ours, &theirs)| *ours = between(*ours, theirs, old, new));
        self.weight = total;
        self.present.fill(total);
    }

    fn combine_column(&mut self, k: usize, weight: f64, mean: f64, variance: f64) {
        if weight > 0.0 {
            let total = self.present[k] + weight;
            let (old, new, delta) = (self.present[k] / total, weight / total, mean - self.mean[k]);
            self.covariance[k] =
                old * self.covariance[k] + new * variance + (old * delta) * (new * delta);
            (self.mean[k], self.present[k]) = (between(self.mean[k], mean, old, new), total);
        }
    }

    /// Calls [`Trainable::update`], unless nothing was seen. This is how a combinator updates a part.
    ///
    /// # Errors
    /// If that does.
    pub fn apply<E: Trainable>(
        &self,
        emission: &mut E,
        safeguards: &Safeguards<'_, E::Observation>,
    ) -> Result<()> {
        if self.is_informative() { emission.update(self, safeguards) } else { Ok(()) }
    }

    /// Whether there is anything for an M-step to take.
    pub(crate) fn is_informative(&self) -> bool {
        self.weight > 0.0
            || self.counts.iter().any(|&count| count > 0.0)
            || self
                .anchor
                .as_ref()
                .is_some_and(|anchor| anchor.pooled.is_some() && !self.mean.is_empty())
            || self.parts.iter().any(Self::is_informative)
    }

    /// Every number held, each as a pair of it and its natural size.
    pub(crate) fn numbers(&self) -> Vec<(f64, f64)> {
        let group = |values: &[f64]| {
            let size = values.iter().fold(0.0, |size, value| value.abs().max(size));
            values.iter().map(|&value| (value, size)).collect::<Vec<_>>()
        };
        let own = [&[self.weight][..], &self.mean, &self.covariance, &self.present, &self.counts]
            .map(group);
        own.into_iter().chain(self.parts.iter().map(Self::numbers)).flatten().collect()
    }

    /// The mean, or `current` for a column that has no weight.
    pub(crate) fn mean_or(&self, current: &[f64]) -> Vec<f64> {
        let has_weight = |k: usize| *self.present.get(k).unwrap_or(&self.weight) > 0.0;
        (0..current.len()).map(|k| if has_weight(k) { self.mean[k] } else { current[k] }).collect()
    }
}

/// `old · ours + new · theirs`, from the heavier side, so that a slight outlier cannot round the other away.
#[inline]
fn between(ours: f64, theirs: f64, old: f64, new: f64) -> f64 {
    if new > old { theirs + old * (ours - theirs) } else { ours + new * (theirs - ours) }
}

/// By what has been seen.
impl PartialEq for Statistics {
    fn eq(&self, other: &Self) -> bool {
        self.fits(other) && self.numbers() == other.numbers()
    }
}
