//! The caller's rayon pool, as a place for the windows of one long sequence to run.

use hmm_core::engine::Executor;
use rayon::prelude::*;

pub(crate) struct Pool;

impl Executor for Pool {
    fn try_map<I: Send, T: Send>(
        &self,
        items: Vec<I>,
        work: impl Fn(I) -> Option<T> + Send + Sync,
    ) -> Option<Vec<T>> {
        items.into_par_iter().with_max_len(1).map(work).collect()
    }
}
