//! A pass over one sequence takes one step after another, but its densities need not wait. Other
//! threads work out the next round of tables while the pass takes this one.

use std::ops::Range;

use hmm_kernels::{Buffer, Columns};

use super::{Executor, Reader, Tile};
use crate::emission::Emission;
use crate::{Float, Hmm, Observation, Result};

/// Less work does not pay for waking a thread.
const LEAST_WORK: usize = 1 << 19;
/// Many narrow densities can take longer to cross between cores than to work out.
const MOST_NARROW_STATES: usize = 16;
const LEAST_WIDE: usize = 16;
/// The first round overlaps with nothing, so there are several; and two of them stay in cache.
const LEAST_ROUNDS: usize = 8;
const ROUND_BYTES: usize = 256 << 10;
/// Blocks that one thread reads in a row.
const BLOCKS_PER_TASK: usize = 2;

impl<O: Observation + ?Sized, F: Float> Reader<'_, '_, O, F> {
    /// Hands `visit` each block of `steps` with its [`table`](Self::table), in order.
    pub fn each_table<E: Emission<Observation = O>, X: Executor>(
        &mut self,
        model: &Hmm<E>,
        steps: Range<usize>,
        executor: &X,
        mut visit: impl FnMut(Range<usize>, Columns<'_, F>) + Send,
    ) -> Result<()> {
        let tile = self.tile;
        let work = tile.work_per_frame(model.states());
        let pays = steps.len() > LEAST_WORK / work
            && (model.states() <= MOST_NARROW_STATES || tile.width() >= Some(LEAST_WIDE));
        if !(X::IS_PARALLEL && tile.lanes == 1 && pays) {
            for steps in self.blocks(steps) {
                visit(steps.clone(), self.table(model, steps)?);
            }
            return Ok(());
        }
        let blocks: Vec<_> = self.blocks(steps).collect();
        let block_bytes = self.block_steps * model.states() * size_of::<F>();
        let len = (ROUND_BYTES / block_bytes).min(blocks.len() / LEAST_ROUNDS).max(1);
        // Buffers are reused by the thread that drops them, so this one must make them all: the
        // tables, and whatever the pass makes at its first block.
        visit(blocks[0].clone(), self.table(model, blocks[0].clone())?);
        let [mut ready, mut coming] = [(); 2].map(|()| vec![self.table.clone(); len]);
        executor.enter(|| {
            let mut taken = &blocks[..0];
            for round in blocks[1..].chunks(len).chain([&[][..]]) {
                let pass = || {
                    for (steps, table) in taken.iter().zip(&ready) {
                        visit(steps.clone(), Columns::new(table, steps.len()));
                    }
                    Ok(())
                };
                executor.join(pass, || fill(model, tile, executor, round, &mut coming)).1?;
                taken = round;
                std::mem::swap(&mut ready, &mut coming);
            }
            Ok(())
        })
    }
}

/// Writes the table of each block, or gives the first fault.
fn fill<E: Emission, F: Float>(
    model: &Hmm<E>,
    tile: &Tile<'_, E::Observation, F>,
    executor: &impl Executor,
    blocks: &[Range<usize>],
    tables: &mut [Buffer<F>],
) -> Result<()> {
    if blocks.len() > BLOCKS_PER_TASK {
        let ((first, second), (ours, theirs)) =
            (blocks.split_at(blocks.len() / 2), tables.split_at_mut(blocks.len() / 2));
        let half = |blocks, tables| fill(model, tile, executor, blocks, tables);
        let (first, second) = executor.join(|| half(first, ours), || half(second, theirs));
        return first.and(second);
    }
    let mut reader = Reader::new(tile, model.backend(), model.states());
    for (steps, table) in blocks.iter().zip(tables) {
        std::mem::swap(&mut reader.table, table);
        reader.table(model, steps.clone())?;
        std::mem::swap(&mut reader.table, table);
    }
    Ok(())
}
