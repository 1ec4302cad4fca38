//! Atomic writes: a run that fails or is interrupted leaves the old file whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// A path that was found to be writable. Make one before long work, and write to it afterwards.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// let destination = hmm_io::Destination::new(&path)?;
/// assert!(!path.exists());
/// destination.write(b"all or nothing")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Destination(PathBuf);

impl Destination {
    /// Checks that `path` can be written, and leaves nothing behind.
    ///
    /// # Errors
    /// If it is a folder or read-only, or its folder is missing or read-only.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let destination = Self(path.as_ref().into());
        let probe = || destination.replacement()?.map_or(Ok(()), AtomicWriteFile::discard);
        probe().map_err(Error::io(&destination.0))?;
        Ok(destination)
    }

    /// Replaces the file with `contents`, in one step. A link to it stays a link.
    ///
    /// # Errors
    /// If the system refuses. The old file is then untouched.
    pub fn write(&self, contents: &[u8]) -> Result<()> {
        let write = || match self.replacement()? {
            Some(mut file) => file.write_all(contents).and_then(|()| file.commit()),
            None => fs::write(&self.0, contents),
        };
        write().map_err(Error::io(&self.0))
    }

    /// `None` for a device or a pipe, which must be written to and never replaced.
    fn replacement(&self) -> io::Result<Option<AtomicWriteFile>> {
        let path = &self.0;
        let target = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(None),
            // A rename would get past the file's own permissions.
            Ok(_) => File::options().write(true).open(path).and_then(|_| path.canonicalize())?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => path.clone(),
            Err(error) => return Err(error),
        };
        AtomicWriteFile::open(target).map(Some)
    }
}
