//! The caller's rayon pool, as a place for tasks, and for the parts of one long sequence.

use std::sync::{Mutex, PoisonError};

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

    fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        rayon::scope(|_| work())
    }
}

/// Does the tasks in order until one fails, and gives the first failure.
///
/// The calling thread takes part. Handing all the work over and sleeping would take as long as a
/// small job does.
pub(crate) fn try_each<T: Send, E: Send>(
    tasks: Vec<T>,
    work: impl Fn(T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let threads = if tasks.len() > 1 { tasks.len().min(rayon::current_num_threads()) } else { 1 };
    let queue = Mutex::new((tasks.into_iter().enumerate(), Vec::new()));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || {
        let (tasks, failures) = &mut *lock();
        tasks.next().filter(|_| failures.is_empty())
    };
    let drain = || {
        while let Some((index, task)) = next() {
            if let Err(error) = work(task) {
                lock().1.push((index, error));
            }
        }
    };
    if threads == 1 {
        drain();
    } else {
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| drain()));
            drain();
        });
    }
    let failures = std::mem::take(&mut lock().1);
    failures.into_iter().min_by_key(|&(index, _)| index).map_or(Ok(()), |(_, error)| Err(error))
}
