//! Where a block's values are missing, found once for every state of every model.
//!
//! Gaps get stand-ins, the block is scored whole, and the results are then corrected where the gaps
//! were. So a state pays for each gap, and the rest keeps its speed.

use std::cell::{OnceCell, RefCell, RefMut};
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Block, ColumnStore};
use crate::Float;

/// The frames that have no value at all.
pub(super) struct Blanks {
    pub frames: Vec<usize>,
    /// The block with other frames in their places, unless there are no others.
    pub store: Option<ColumnStore>,
}

impl Blanks {
    #[cold]
    pub fn of(block: Block<'_>) -> Option<Rc<Self>> {
        let blanks = block.shared(|| match block.is_single() {
            true => Self::new::<f32>(block),
            false => Self::new::<f64>(block),
        });
        (!blanks.frames.is_empty()).then_some(blanks)
    }

    fn new<F: Float>(block: Block<'_>) -> Self {
        let rest: Vec<_> = (1..block.width()).map(|column| block.column::<F>(column)).collect();
        let mut frames = Vec::new();
        block.kernels::<F>().find_nans(block.column(0), &mut frames);
        frames.retain(|&frame| rest.iter().all(|column| column[frame].is_nan()));
        let store = (1..block.len()).contains(&frames.len()).then(|| {
            let mut blanks = frames.iter().peekable();
            let others =
                (0..block.len()).filter(move |frame| blanks.next_if_eq(&frame).is_none()).cycle();
            let stand_ins: Vec<_> = frames.iter().copied().zip(others).collect();
            let store =
                ColumnStore::from_columns(block.len(), block.width(), |k, out: &mut [F]| {
                    out.copy_from_slice(block.column(k));
                    stand_ins.iter().for_each(|&(frame, other)| out[frame] = out[other]);
                });
            if block.width() > 1 { store.with_missing() } else { store }
        });
        Self { frames, store }
    }
}

/// The single values that are missing.
pub(crate) struct Gaps {
    /// The column and the frame of each, in order.
    cells: Vec<(usize, usize)>,
    patterns: OnceCell<Vec<Pattern>>,
    copy: RefCell<ColumnStore>,
    len: usize,
}

/// The frames that lack the same columns.
pub(crate) struct Pattern {
    /// Highest first.
    pub missing: SmallVec<[usize; 4]>,
    pub frames: SmallVec<[usize; 4]>,
}

impl Gaps {
    pub fn of(block: Block<'_>) -> Rc<Self> {
        block.shared(|| {
            let (mut cells, mut frames) = (Vec::new(), Vec::new());
            for column in 0..block.width() {
                block.kernels::<f64>().find_nans(block.column(column), &mut frames);
                cells.extend(frames.drain(..).map(|frame| (column, frame)));
            }
            let copy = |column: usize, out: &mut [f64]| out.copy_from_slice(block.column(column));
            Self {
                cells,
                patterns: OnceCell::new(),
                copy: ColumnStore::from_columns(block.len(), block.width(), copy).into(),
                len: block.len(),
            }
        })
    }

    pub fn are_in(&self, column: usize) -> bool {
        self.cells.binary_search_by_key(&column, |cell| cell.0).is_ok()
    }

    /// The block in `f64`, with `stand_in(column, frame)` in each gap. There is one such copy, so
    /// it must be dropped before the next is asked for.
    pub fn filled(&self, stand_in: impl Fn(usize, usize) -> f64) -> RefMut<'_, ColumnStore> {
        let mut copy = self.copy.borrow_mut();
        let (values, stride) = copy.values_mut();
        for &(column, frame) in &self.cells {
            values[column * stride + frame] = stand_in(column, frame);
        }
        copy
    }

    /// Each frame is in one of these, even if it lacks nothing.
    pub fn patterns(&self) -> &[Pattern] {
        self.patterns.get_or_init(|| {
            let mut missing = vec![SmallVec::new(); self.len];
            self.cells.iter().rev().for_each(|&(column, frame)| missing[frame].push(column));
            let mut frames: Vec<_> = (0..self.len).collect();
            frames.sort_by_key(|&frame| &missing[frame]);
            let groups = frames.chunk_by(|&a, &b| missing[a] == missing[b]);
            groups
                .map(|frames| Pattern {
                    missing: missing[frames[0]].clone(),
                    frames: frames.into(),
                })
                .collect()
        })
    }
}
