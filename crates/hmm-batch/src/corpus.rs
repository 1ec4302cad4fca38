//! Sequences of uneven length in one flat buffer.

use std::borrow::Cow;

use hmm_core::engine::check_length;
use hmm_core::{Float, Frames, Result, Sequences};

/// Sequences of rows of floats, stacked in one buffer that is owned or borrowed.
///
/// ```
/// # use hmmkit::Corpus;
/// let stacked = [0.0, 0.1, 1.0, 1.1, 2.0, 2.1];
/// let borrowed = Corpus::new(&stacked, 2, &[2, 1])?;
///
/// let mut owned = Corpus::empty(2)?;
/// owned.push(&[0.0, 0.1, 1.0, 1.1])?;
/// owned.push(&[2.0, 2.1])?;
/// assert_eq!(owned, borrowed);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Corpus<'a, F: Float = f64> {
    values: Cow<'a, [F]>,
    width: usize,
    /// The first frame of each sequence, and the number of frames.
    starts: Vec<usize>,
}

impl<'a, F: Float> Corpus<'a, F> {
    /// Cuts `values`, a slice or a `Vec`, into frames of `width` columns and those into sequences
    /// of these `lengths`. Nothing is copied.
    ///
    /// # Errors
    /// If the values do not make exactly that many frames.
    pub fn new(values: impl Into<Cow<'a, [F]>>, width: usize, lengths: &[usize]) -> Result<Self> {
        let values = values.into();
        let mut starts = vec![0_usize];
        for (index, &length) in lengths.iter().enumerate() {
            starts.push(starts[index].saturating_add(length));
        }
        check_length(
            "the stack of frames",
            Frames::new(&values, width)?.len(),
            starts[lengths.len()],
        )?;
        Ok(Self { values, width, starts })
    }

    /// A corpus to [`push`](Self::push) sequences of `width` columns to.
    ///
    /// # Errors
    /// If `width` is zero.
    pub fn empty(width: usize) -> Result<Self> {
        Self::new(Vec::new(), width, &[])
    }

    /// Appends a sequence, given frame after frame. A borrowed corpus is copied first.
    ///
    /// # Errors
    /// If the values do not make whole frames.
    pub fn push(&mut self, values: &[F]) -> Result<()> {
        self.starts.push(self.frame_count() + Frames::new(values, self.width)?.len());
        self.values.to_mut().extend_from_slice(values);
        Ok(())
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of frames in all sequences together.
    pub fn frame_count(&self) -> usize {
        self.starts[self.len()]
    }

    /// The sequences, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Frames<'_, F>> {
        (0..self.len()).map(|index| self.sequence(index))
    }
}

impl<F: Float> Sequences<[f64]> for Corpus<'_, F> {
    type Float = F;

    fn count(&self) -> usize {
        self.len()
    }

    fn sequence(&self, index: usize) -> Frames<'_, F> {
        let values =
            &self.values[self.starts[index] * self.width..self.starts[index + 1] * self.width];
        Frames::new(values, self.width).expect("whole frames, by construction")
    }
}
