//! The one seam between the algorithms and threads.

/// Where independent pieces of work run.
pub trait Executor: Sync {
    /// Whether it may have several threads. No result depends on how many.
    const IS_PARALLEL: bool = true;

    /// Does both, perhaps at once.
    fn join<T: Send>(
        &self,
        first: impl FnOnce() -> T + Send,
        second: impl FnOnce() -> T + Send,
    ) -> (T, T);

    /// Does `work` on one of its own threads, from where joins are quick.
    fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        work()
    }
}

/// The calling thread.
pub(crate) struct Serial;

impl Executor for Serial {
    const IS_PARALLEL: bool = false;

    fn join<T: Send>(
        &self,
        first: impl FnOnce() -> T + Send,
        second: impl FnOnce() -> T + Send,
    ) -> (T, T) {
        (first(), second())
    }
}
