//! The options that say how to compute. Every command takes them.

use std::num::NonZeroU16;
use std::path::Path;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use hmm_batch::Corpus;
use hmm_core::Backend;
use hmm_io::ModelFile;
use hmm_io::data::Batch;

#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct Compute {
    /// The precision to compute in; f32 is faster
    #[arg(long, global = true, default_value = "f64")]
    pub precision: Precision,

    /// The SIMD instructions to compute with, of those that this processor has
    #[arg(long, global = true, default_value = Backend::best().name(), value_parser = backend())]
    pub backend: Backend,

    /// The threads to compute on [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = threads)]
    threads: Option<NonZeroU16>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

fn backend() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::available().into_iter().map(Backend::name)).map(|name| {
        let found = Backend::available().into_iter().find(|backend| backend.name() == name);
        found.expect("one of the possible values")
    })
}

fn threads(text: &str) -> Result<NonZeroU16, &'static str> {
    text.parse()
        .ok()
        .filter(|count: &NonZeroU16| count.get() <= 1024)
        .ok_or("it must be from 1 to 1024")
}

impl Compute {
    pub fn limit_threads(&self) -> Result<()> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
        }
        Ok(())
    }

    /// A model file, on the back end that was asked for.
    pub fn load(&self, path: &Path) -> Result<ModelFile> {
        Ok(ModelFile::load(path)?.with_backend(self.backend))
    }
}

/// A copy of a batch in `f32`.
pub fn narrowed(batch: &Batch) -> hmm_core::Result<Corpus<'static, f32>> {
    let values: Vec<_> = batch.values().iter().map(|&value| value as f32).collect();
    let lengths: Vec<_> = batch.spans().iter().map(|span| span.frames.len()).collect();
    Corpus::new(values, batch.width(), &lengths)
}

/// Evaluates `$work` with `$sequences` bound to the batch in the precision that was asked for.
macro_rules! at_precision {
    ($compute:expr, $batch:expr, |$sequences:ident| $work:expr) => {
        if $compute.precision == $crate::compute::Precision::F32 {
            let $sequences = &$crate::compute::narrowed($batch)?;
            $work
        } else {
            let $sequences = $batch;
            $work
        }
    };
}
pub(crate) use at_precision;
