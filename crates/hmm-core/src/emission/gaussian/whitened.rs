//! `W x` for each frame of a block, found once for all Gaussians that are tied to one covariance.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use crate::data::ColumnStore;
use crate::emission::Block;

/// With fewer columns, a state's own triangle costs no more than the sharing.
const LEAST_WIDTH: usize = 6;
/// The most matrices that a block remembers. States of one group are seldom far apart.
const MOST_KNOWN: usize = 8;

type Matrix = Arc<DMatrix<f64>>;

/// Each `Wᵀ` with its frames, latest last.
#[derive(Default)]
struct Known(RefCell<Vec<(Matrix, Option<Rc<ColumnStore>>)>>);

/// A copy of `Wᵀ` that equal ones come to share, so that from then on their addresses tell.
#[derive(Clone, Debug, Default)]
pub(super) struct Whitener(OnceLock<Matrix>);

impl Whitener {
    /// The frames under the lower triangular `W`, unless they are narrow or a product overflows.
    pub fn apply(&self, block: Block<'_>, transposed: &DMatrix<f64>) -> Option<Rc<ColumnStore>> {
        let known = (block.width() >= LEAST_WIDTH).then(|| block.shared(Known::default))?;
        let mut known = known.0.borrow_mut();
        let is_ours = |other: &Matrix| {
            self.0.get().is_some_and(|ours| Arc::ptr_eq(ours, other))
                || other.as_slice() == transposed.as_slice()
        };
        if let Some((matrix, frames)) = known.iter().rfind(|(other, _)| is_ours(other)) {
            self.0.get_or_init(|| Arc::clone(matrix));
            return frames.clone();
        }
        if known.len() == MOST_KNOWN {
            known.remove(0);
        }
        let frames = multiply(block, transposed).map(Rc::new);
        known.push((self.0.get_or_init(|| transposed.clone().into()).clone(), frames.clone()));
        frames
    }
}

fn multiply(block: Block<'_>, transposed: &DMatrix<f64>) -> Option<ColumnStore> {
    let (kernels, mut is_finite) = (block.kernels::<f64>(), true);
    let frames = ColumnStore::from_columns(block.len(), block.width(), |row, out| {
        let entries = &transposed.as_slice()[row * block.width()..][..=row];
        kernels.affine(block.columns().slice(0..row + 1), entries, 0.0, out);
        is_finite &= kernels.all_finite(out);
    });
    is_finite.then_some(frames)
}
