//! Output files, which never replace an input or a file of another kind.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hmm_io::Destination;
use same_file::Handle;

/// A kind of output file: its extension, and its first character.
pub struct Format(&'static str, u8);

pub const MODEL: Format = Format("json", b'{');
pub const PICTURE: Format = Format("svg", b'<');

/// Checks, ahead of the work, that `path` can be written, and is neither one of the `inputs` nor a
/// file of another format.
pub fn check<'a>(
    path: &Path,
    Format(extension, opening): Format,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<Destination> {
    ensure!(path != Path::new("-"), "the output must be a file, and `-` names none");
    if path.is_file() {
        let output = Handle::from_path(path).ok();
        for input in inputs {
            let handle = match input {
                _ if input == Path::new("-") => Handle::stdin().ok(),
                _ if input.is_file() => Handle::from_path(input).ok(),
                _ => None,
            };
            ensure!(
                handle.is_none() || handle != output,
                "{} is an input, and will not be overwritten",
                path.display()
            );
        }
        // `-o *.csv` makes the first of the data files the output.
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .with_context(|| path.display().to_string())?;
        ensure!(
            path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
                || start.trim_ascii().first().is_none_or(|&first| first == opening),
            "{} looks like data of another kind, and will not be overwritten",
            path.display()
        );
    }
    Ok(Destination::new(path)?)
}
