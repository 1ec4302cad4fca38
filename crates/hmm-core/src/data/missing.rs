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
    /// The frames that lack each column, and where those of each begin.
    frames: Vec<usize>,
    starts: Vec<usize>,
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
            let (mut frames, mut starts) = (Vec::new(), vec![0]);
            for column in 0..block.width() {
                block.kernels::<f64>().find_nans(block.column(column), &mut frames);
                starts.push(frames.len());
            }
            let copy = |column: usize, out: &mut [f64]| out.copy_from_slice(block.column(column));
            Self {
                frames,
                starts,
                patterns: OnceCell::new(),
                copy: ColumnStore::from_columns(block.len(), block.width(), copy).into(),
                len: block.len(),
            }
        })
    }

    /// The frames that lack each column.
    pub fn by_column(&self) -> impl DoubleEndedIterator<Item = &[usize]> + ExactSizeIterator {
        self.starts.windows(2).map(|ends| &self.frames[ends[0]..ends[1]])
    }

    /// The block in `f64`, with `stand_in(column, frame)` in each gap. There is one such copy, so
    /// it must be dropped before the next is asked for.
    pub fn filled(&self, stand_in: impl Fn(usize, usize) -> f64) -> RefMut<'_, ColumnStore> {
        let mut copy = self.copy.borrow_mut();
        for (index, (column, frames)) in copy.columns_mut().zip(self.by_column()).enumerate() {
            frames.iter().for_each(|&frame| column[frame] = stand_in(index, frame));
        }
        copy
    }

    /// Each frame is in one of these, even if it lacks nothing.
    pub fn patterns(&self) -> &[Pattern] {
        self.patterns.get_or_init(|| {
            let mut missing = vec![SmallVec::new(); self.len];
            for (column, frames) in self.by_column().enumerate().rev() {
                frames.iter().for_each(|&frame| missing[frame].push(column));
            }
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
