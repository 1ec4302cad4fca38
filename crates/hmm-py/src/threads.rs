//! Where work runs: off the GIL, on as many threads as `n_jobs` allows.
//!
//! A forked process inherits rayon's pools without their threads, and would wait on them for ever.
//! So every pool belongs to one process, and the global one to the process that imported hmmkit.

use std::collections::btree_map::{BTreeMap, Entry};
use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{panic, process, thread};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// How often a thread that waits for training looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);

static IMPORTER: LazyLock<u32> = LazyLock::new(process::id);
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
/// By process and size. It is locked only under the GIL, so never at a fork.
static POOLS: Mutex<BTreeMap<(u32, usize), Arc<ThreadPool>>> = Mutex::new(BTreeMap::new());

pub fn note_process() {
    LazyLock::force(&IMPORTER);
}

/// The argument `n_jobs`: a pool, or `None` for the global one. That leaves a small job on the
/// calling thread.
pub struct Threads(Option<Arc<ThreadPool>>);

impl FromPyObject<'_, '_> for Threads {
    type Error = PyErr;

    fn extract(n_jobs: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let refusal = || {
            let expected = "None, or a whole number other than 0";
            Error::value(format!("n_jobs is {:?}, but must be {expected}", &*n_jobs))
        };
        let process = process::id();
        // To rayon, a size of zero is its default. Negative numbers count back, as in joblib.
        let size = match n_jobs.extract::<Option<isize>>().map_err(|_| refusal())? {
            None | Some(-1) if process == *IMPORTER => return Ok(Self(None)),
            None | Some(-1) => 0,
            Some(0) => return Err(refusal().into()),
            Some(most @ 1..) => CORES.min(most.unsigned_abs()),
            Some(back) => CORES.saturating_add_signed(back + 1).max(1),
        };
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        let pool = match pools.entry((process, size)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let pool = ThreadPoolBuilder::new().num_threads(size).build();
                entry.insert(pool.map_err(std::io::Error::other)?.into())
            }
        };
        Ok(Self(Some(Arc::clone(pool))))
    }
}

impl Threads {
    pub fn run<T: Send>(&self, py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
        py.detach(|| self.install(work))
    }

    /// Runs `work`, which watches `interruption`, while this thread looks for Ctrl-C. Python
    /// delivers signals to its main thread alone.
    pub fn run_interruptibly<T: Send>(
        &self,
        py: Python<'_>,
        interruption: &Interruption,
        work: impl FnOnce() -> hmm_core::Result<T> + Send,
    ) -> Result<T> {
        let outcome = py.detach(|| {
            thread::scope(|scope| {
                let (working, done) = mpsc::channel::<()>();
                let worker = scope.spawn(move || {
                    let _working = working;
                    self.install(work)
                });
                while done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    interruption.call(|py| py.check_signals());
                }
                worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
            })
        });
        interruption.raise(py)?;
        Ok(outcome?)
    }

    fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// The first exception that Python raised during some work. It is raised again when that has stopped.
#[derive(Clone, Default)]
pub struct Interruption(Arc<OnceLock<PyErr>>);

impl Interruption {
    pub fn has_come(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn raise(&self, py: Python<'_>) -> Result<()> {
        self.0.get().map_or(Ok(()), |exception| Err(exception.clone_ref(py).into()))
    }

    /// Calls a user's callback, which asks to stop with a true result or an exception.
    pub fn flow(
        &self,
        callback: impl for<'py> FnOnce(Python<'py>) -> PyResult<Bound<'py, PyAny>>,
    ) -> ControlFlow<()> {
        match self.call(|py| callback(py)?.is_truthy()) {
            Some(false) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    }

    /// Calls into Python from any thread. There is no result once an exception has come.
    pub fn call<T>(&self, python: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        if self.has_come() {
            return None;
        }
        Python::try_attach(|py| python(py).map_err(|error| drop(self.0.set(error))).ok())?
    }
}
