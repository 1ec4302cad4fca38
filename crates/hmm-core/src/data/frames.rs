//! A borrowed sequence of rows of floats.

use crate::{Error, Float, Result};

/// A sequence that lies in one flat buffer, frame after frame.
///
/// ```
/// # use hmmkit::Frames;
/// let frames = Frames::new(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2)?;
/// assert_eq!(frames.len(), 3);
/// assert_eq!(frames.frame(1), [3.0, 4.0]);
/// # Ok::<(), hmmkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Frames<'a, F = f64>(pub(super) Rows<'a, F>);

#[derive(Clone, Copy, Debug)]
pub(super) enum Rows<'a, F> {
    Flat {
        values: &'a [F],
        width: usize,
        len: usize,
    },
    /// These may differ in width until that is checked.
    Nested(&'a [Vec<F>]),
}

impl<'a, F: Float> Frames<'a, F> {
    /// Views `values` as frames of `width` columns, without a copy.
    ///
    /// # Errors
    /// If they do not divide into such frames.
    pub fn new(values: &'a [F], width: usize) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            return Err(Error::PartialFrame { values: values.len(), width });
        }
        Ok(Self::flat(values, width))
    }

    pub(crate) fn flat(values: &'a [F], width: usize) -> Self {
        Self(Rows::Flat { values, width, len: values.len() / width })
    }

    /// The number of frames.
    pub fn len(&self) -> usize {
        match self.0 {
            Rows::Flat { len, .. } => len,
            Rows::Nested(rows) => rows.len(),
        }
    }

    /// Whether there are no frames.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One frame.
    ///
    /// # Panics
    /// If there is no such frame.
    #[inline]
    pub fn frame(&self, index: usize) -> &'a [F] {
        match self.0 {
            Rows::Flat { values, width, .. } => &values[index * width..(index + 1) * width],
            Rows::Nested(rows) => &rows[index],
        }
    }

    /// Some consecutive frames.
    ///
    /// # Panics
    /// If they are not all there.
    pub fn slice(&self, frames: std::ops::Range<usize>) -> Self {
        Self(match self.0 {
            Rows::Flat { values, width, .. } => Rows::Flat {
                values: &values[frames.start * width..frames.end * width],
                width,
                len: frames.len(),
            },
            Rows::Nested(rows) => Rows::Nested(&rows[frames]),
        })
    }

    pub(super) fn as_flat(&self) -> Option<&'a [F]> {
        match self.0 {
            Rows::Flat { values, .. } => Some(values),
            Rows::Nested(_) => None,
        }
    }

    /// The first frame that is not `expected` wide, and its width.
    pub(super) fn misfit(&self, expected: usize) -> Option<(usize, usize)> {
        let distinct = match self.0 {
            Rows::Flat { len, .. } => len.min(1),
            Rows::Nested(rows) => rows.len(),
        };
        (0..distinct)
            .map(|index| (index, self.frame(index).len()))
            .find(|&(_, width)| width != expected)
    }
}
