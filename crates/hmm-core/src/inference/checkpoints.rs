//! Walks a sequence forwards and then backwards in bounded memory.
//!
//! The way back needs the rows of the way forward. If they are too many to keep, the first walk
//! saves only the start of each segment, and the way back recomputes one segment at a time. The
//! results are the same, bit for bit.

use std::ops::Range;

use crate::Result;

/// Rows up to this size are kept whole.
const WHOLE_BYTES: usize = 32 << 20;
/// Beyond that, a segment's rows stay in cache.
const SEGMENT_BYTES: usize = 1 << 20;

/// Calls `walk(pass, steps, turn)` to take `pass` over `steps`. With `turn` it must keep the rows
/// and then go back over them: those calls cover all steps, last segment first. Segments are whole
/// blocks. Returns the pass as it stood at the end.
pub(super) fn there_and_back<P: Clone>(
    mut pass: P,
    steps: usize,
    block_steps: usize,
    bytes_per_step: usize,
    mut walk: impl FnMut(&mut P, Range<usize>, bool) -> Result<()>,
) -> Result<P> {
    let len = if steps <= WHOLE_BYTES / bytes_per_step {
        steps
    } else {
        // At least the square root, so that checkpoints never outweigh a segment.
        (SEGMENT_BYTES / bytes_per_step).max(steps.isqrt()).next_multiple_of(block_steps)
    };
    let (mut checkpoints, mut start) = (Vec::new(), 0);
    while start + len < steps {
        checkpoints.push((start, pass.clone()));
        walk(&mut pass, start..start + len, false)?;
        start += len;
    }
    walk(&mut pass, start..steps, true)?;
    for (start, mut checkpoint) in checkpoints.into_iter().rev() {
        walk(&mut checkpoint, start..start + len, true)?;
    }
    Ok(pass)
}
