//! Reading several files as one corpus.

use std::ops::ControlFlow;
use std::path::Path;

use super::alphabet::Alphabet;
use super::cells::{Cells, Gaps};
use super::columns::Wanted;
use super::sink::Sink;
use super::{BadData, Batch, Options, Pace, Summary, Symbols, source};
use crate::{ModelFile, Result};

/// Reads sequences from files. It drops and reorders no row, and refuses what it could misread.
///
/// | Format | A sequence is |
/// |---|---|
/// | CSV, TSV, spaced text | the rows of one id, or the whole file |
/// | NumPy's `.npy` | the array, or each item along the first of three axes |
/// | NumPy's `.npz` | the same of `X`, or `X` cut by `lengths`; `y` holds the labels |
/// | sktime's `.ts` | a line |
/// | FASTA | a record |
///
/// The content shows the format, and any of them may be gzipped.
///
/// ```
/// use hmmkit::io::Reader;
/// use hmmkit::{Trainer, emission::Normal};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("levels.csv");
/// std::fs::write(&path, "ID;Year;Level\na;2001;0,1\na;2002;NA\na;2003;5,2\nb;2001;4,9\nb;2002;0,3\n")?;
/// let (data, summary) = Reader::default().read(&path)?;
/// assert_eq!((summary.sequences, summary.frames, summary.missing), (2, 5, 1));
/// assert_eq!(summary.columns, ["Level"]);
///
/// let fit = Trainer::ergodic(2, Normal::default())?.fit(&data)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reader {
    options: Options,
    wanted: Wanted,
    alphabets: Vec<Option<Alphabet>>,
}

impl Reader {
    /// A reader of numbers, which leaves labels out.
    pub fn new(options: Options) -> Self {
        Self { options, wanted: Wanted::default(), alphabets: Vec::new() }
    }

    /// A reader that matches the columns to a model's, and numbers the symbols as it does.
    ///
    /// # Errors
    /// As [`ModelFile::alphabets`].
    pub fn for_model(options: Options, file: &ModelFile) -> Result<Self> {
        let alphabets: Vec<_> =
            file.alphabets()?.iter().map(|symbols| symbols.map(Alphabet::closed)).collect();
        let wanted = Wanted {
            names: file.columns().map(Into::into),
            width: file.models()[0].width(),
            symbols: if alphabets.iter().any(Option::is_some) {
                Symbols::All
            } else {
                Symbols::None
            },
            labels: false,
        };
        Ok(Self { options, wanted, alphabets })
    }

    /// A reader for training on symbols. [`Summary::alphabets`] names them.
    pub fn with_symbols(options: Options, symbols: Symbols) -> Self {
        let (width, symbols) = match symbols {
            Symbols::Each(each) if !each.contains(&true) => (Some(each.len()), Symbols::None),
            Symbols::Each(ref each) => (Some(each.len()), symbols),
            _ => (None, symbols),
        };
        Self { wanted: Wanted { width, symbols, ..Wanted::default() }, ..Self::new(options) }
    }

    /// Also reads each sequence's label, if the file has any, for [`Batch::labels`]. It must not
    /// change within a sequence.
    pub fn labelled(mut self) -> Self {
        self.wanted.labels = true;
        self
    }

    /// Reads a whole file. The path `-` is standard input. Symbols that no model gave are sorted.
    ///
    /// # Errors
    /// If it cannot be read, has no frames or a bad cell, or can be read in several ways.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<(Batch, Summary)> {
        self.read_all(&[path])
    }

    /// Reads several files as one corpus. Later ones are matched to the columns of the first.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_all(&self, paths: &[impl AsRef<Path>]) -> Result<(Batch, Summary)> {
        let mut sink = self.sink();
        pour(paths, &mut sink)?;
        let batch = &mut sink.batch;
        for (column, alphabet) in sink.cells.alphabets.iter_mut().enumerate() {
            if let Some(alphabet) = alphabet {
                alphabet.sort(batch.values.iter_mut().skip(column).step_by(batch.columns.len()));
            }
        }
        Ok((std::mem::take(batch), summary(sink)))
    }

    /// Hands the data to `consumer` a batch at a time, until that breaks. Symbols that no model
    /// gave are numbered as they come.
    ///
    /// # Errors
    /// As [`read`](Self::read). Earlier batches have then been handed over.
    #[doc(hidden)]
    pub fn stream(
        &self,
        paths: impl IntoIterator<Item: AsRef<Path>>,
        pace: Pace,
        mut consumer: impl FnMut(Batch) -> ControlFlow<()>,
    ) -> Result<Summary> {
        let mut sink = self.sink();
        sink.stream = Some((pace, &mut consumer));
        match pour(paths, &mut sink) {
            Err(error) if !sink.is_stopped => Err(error.into()),
            _ => Ok(summary(sink)),
        }
    }

    fn sink(&self) -> Sink<'_> {
        let (gaps, alphabets) = (Gaps::new(&self.options.missing), self.alphabets.clone());
        let cells = Cells { gaps, alphabets, decimal: None, expects_commas: false };
        Sink::new(&self.options, self.wanted.clone(), cells)
    }
}

fn pour(paths: impl IntoIterator<Item: AsRef<Path>>, sink: &mut Sink<'_>) -> super::Result<()> {
    for path in paths {
        let (path, frames) = (path.as_ref(), sink.summary.frames);
        let is_piped = path == Path::new("-");
        let name = if is_piped { Path::new("stdin") } else { path };
        sink.begin_file(name);
        let outcome = if is_piped {
            source::read_standard_input(sink)
        } else {
            source::read_file(path, sink)
        };
        let outcome = outcome.and_then(|()| {
            if sink.summary.frames > frames {
                Ok(())
            } else {
                Err(BadData::new("there is no data"))
            }
        });
        outcome.map_err(|error| BadData { path: name.into(), ..error })?;
    }
    sink.finish()
}

fn summary(sink: Sink<'_>) -> Summary {
    let names = |alphabet: &Option<Alphabet>| Some(alphabet.as_ref()?.symbols().into());
    Summary { alphabets: sink.cells.alphabets.iter().map(names).collect(), ..sink.summary }
}
