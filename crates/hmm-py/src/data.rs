//! Sequences, borrowed from NumPy arrays.

use hmm_batch::Corpus;
use hmm_core::engine::Rules;
use hmm_core::{Constrained, Float, Frames, Sequence};
use numpy::{Element, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::{Error, Result};

/// `hmmkit._data.Data`: a sequence in each array, or one array and its lengths; and the rules.
pub struct Data<'py> {
    pub arrays: Arrays<'py>,
    lengths: Option<PyReadonlyArray1<'py, isize>>,
    rules: Vec<Rule>,
}

pub enum Arrays<'py> {
    Double(Vec<PyReadonlyArray2<'py, f64>>),
    Single(Vec<PyReadonlyArray2<'py, f32>>),
}

// A derived one would try each precision in turn, and a failed try costs more than a small call.
impl<'py> FromPyObject<'_, 'py> for Data<'py> {
    type Error = PyErr;

    fn extract(data: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (list, lengths, rules): (Bound<'py, PyList>, _, Bound<'py, PyAny>) = data.extract()?;
        let is_single = list.iter().next().is_some_and(|one| one.is_instance_of::<PyArray2<f32>>());
        let arrays = match is_single {
            true => Arrays::Single(borrowed(&list)?),
            false => Arrays::Double(borrowed(&list)?),
        };
        let rules = if rules.is_empty()? { Vec::new() } else { rules.extract()? };
        Ok(Self { arrays, lengths, rules })
    }
}

fn borrowed<'py, F: Element>(list: &Bound<'py, PyList>) -> PyResult<Vec<PyReadonlyArray2<'py, F>>> {
    list.iter().map(|array| array.extract()).collect()
}

/// A sequence, the start and the stop of some of its frames, and the states that they allow.
type Rule = (usize, usize, usize, Vec<usize>);

/// One sequence, with or without rules.
pub struct View<'a, F>(Frames<'a, F>, Option<Box<Constrained<Frames<'a, F>>>>);

impl<F: Float> Sequence<[f64]> for View<'_, F> {
    type Float = F;

    fn view(&self) -> Frames<'_, F> {
        self.0
    }

    fn rules(&self) -> Option<&Rules> {
        self.1.as_ref()?.rules()
    }
}

impl Data<'_> {
    /// Cuts this data's `arrays` into sequences.
    pub fn cut<'a, F: Float + Element>(
        &self,
        arrays: &'a [PyReadonlyArray2<'_, F>],
    ) -> Result<Vec<View<'a, F>>> {
        let plain = |array| Ok(View(frames(array)?, None));
        let mut views = arrays.iter().map(plain).collect::<Result<Vec<_>>>()?;
        if let (Some(lengths), &[View(stack, _)]) = (&self.lengths, &views[..]) {
            views = split(stack, lengths.as_slice()?)?;
        }
        for (sequence, start, stop, states) in &self.rules {
            let View(frames, rules) = &mut views[*sequence];
            let earlier = rules.take().map_or_else(|| Constrained::new(*frames), |rules| *rules);
            *rules = Some(earlier.allow(*start..*stop, states.iter().copied()).into());
        }
        Ok(views)
    }

    pub fn frames(&self) -> usize {
        match &self.arrays {
            Arrays::Double(arrays) => arrays.iter().map(|array| array.shape()[0]).sum(),
            Arrays::Single(arrays) => arrays.iter().map(|array| array.shape()[0]).sum(),
        }
    }

    /// A copy, which can outlive the arrays.
    pub fn to_corpus(&self) -> Result<Corpus<'static>> {
        fn copy<F: Float>(views: &[View<'_, F>]) -> Result<Corpus<'static>> {
            let rows = || views.iter().flat_map(|one| (0..one.0.len()).map(|at| one.0.frame(at)));
            let values: Vec<f64> = rows().flatten().map(|&value| value.into()).collect();
            let lengths: Vec<_> = views.iter().map(|one| one.0.len()).collect();
            Ok(Corpus::new(values, rows().next().map_or(1, <[F]>::len), &lengths)?)
        }
        if !self.rules.is_empty() {
            return Err(Error::value("a minibatch cannot hold Constrained sequences"));
        }
        with_sequences!(self, |all| copy(all))
    }
}

fn split<'a, F: Float>(stack: Frames<'a, F>, lengths: &[isize]) -> Result<Vec<View<'a, F>>> {
    if let Some(at) = lengths.iter().position(|&length| length < 0) {
        return Err(Error::value(format!("lengths[{at}] is {}, which is negative", lengths[at])));
    }
    let lengths = lengths.iter().map(|length| length.unsigned_abs());
    let (total, frames) = (lengths.clone().fold(0, usize::saturating_add), stack.len());
    if total != frames {
        return Err(Error::value(format!("lengths sum to {total}, but X has {frames} frames")));
    }
    let next = |end: &mut usize, length: usize| {
        *end += length;
        Some(View(stack.slice(*end - length..*end), None))
    };
    Ok(lengths.scan(0, next).collect())
}

pub fn frames<'a, F: Float + Element>(array: &'a PyReadonlyArray2<'_, F>) -> Result<Frames<'a, F>> {
    if !array.is_c_contiguous() {
        return Err(Error::value("the frames must lie row after row"));
    }
    Ok(Frames::new(array.as_slice()?, array.shape()[1])?)
}

/// Evaluates `$work` with `$sequences` bound to a slice of them, in the precision of the data.
macro_rules! with_sequences {
    ($data:expr, |$sequences:ident| $work:expr) => {
        match &$data.arrays {
            $crate::data::Arrays::Double(arrays) => {
                let $sequences = &$data.cut(arrays)?[..];
                $work
            }
            $crate::data::Arrays::Single(arrays) => {
                let $sequences = &$data.cut(arrays)?[..];
                $work
            }
        }
    };
}
pub(crate) use with_sequences;

/// Evaluates `$work` off the GIL, with `$sequence` bound to the only sequence of the data.
macro_rules! with_sequence {
    ($py:expr, $data:expr, |$sequence:ident| $work:expr) => {
        $crate::data::with_sequences!($data, |all| match all {
            [$sequence] => $py.detach(|| $work).map_err($crate::error::Error::from),
            _ => Err($crate::error::Error::value(format!(
                "this call takes one sequence, but was given {}",
                all.len()
            ))),
        })
    };
}
pub(crate) use with_sequence;
