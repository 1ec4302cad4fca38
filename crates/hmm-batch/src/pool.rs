//! The caller's rayon pool, as a place for the windows of one long sequence to run.

use hmm_core::engine::Executor;

pub(crate) struct Pool;

impl Executor for Pool {
    fn join<T: Send>(
        &self,
        first: impl FnOnce() -> T + Send,
        second: impl FnOnce() -> T + Send,
    ) -> (T, T) {
        rayon::join(first, second)
    }
}
