//! The data readers.

mod columns;
mod formats;
mod properties;
mod streams;
mod tables;

use std::io::Write;

use hmm_io::data::{Batch, Options, Reader, Summary};
use hmmkit::Sequences;
use tempfile::NamedTempFile;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn names(list: &str) -> Vec<String> {
    list.split(',').map(Into::into).collect()
}

fn plain() -> Reader {
    Reader::new(Options::default()).labelled()
}

/// An error is its message, with `FILE` for the path.
fn read(reader: &Reader, bytes: impl AsRef<[u8]>) -> Result<(Batch, Summary), String> {
    let file = file(bytes);
    let path = file.path().to_str().unwrap();
    reader.read(path).map_err(|error| error.to_string().replace(path, "FILE"))
}

/// What was read, as `id/label: 1 2, 3 4; id: …`, with no id where that is the file's name.
fn digest(reader: &Reader, bytes: impl AsRef<[u8]>) -> String {
    let batch = match read(reader, bytes) {
        Ok((batch, _)) => batch,
        Err(message) => return message,
    };
    let sequences = batch.spans().iter().enumerate().map(|(index, span)| {
        let frames = batch.sequence(index);
        let frame = |t| frames.frame(t).iter().map(f64::to_string).collect::<Vec<_>>().join(" ");
        let values = (0..frames.len()).map(frame).collect::<Vec<_>>().join(", ");
        let label = span.label.as_ref().map_or(String::new(), |label| format!("/{label}"));
        if *span.path == *span.id { values } else { format!("{}{label}: {values}", span.id) }
    });
    sequences.collect::<Vec<_>>().join("; ")
}

/// Each file gives a digest, or an error, that starts as stated. One that is no error must be whole.
#[track_caller]
fn check(reader: &Reader, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(text, expected)| {
        let found = digest(reader, text);
        let is_right = if expected.starts_with("FILE") {
            found.starts_with(expected)
        } else {
            found == *expected
        };
        (!is_right).then(|| format!("{text:?} gave {found}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
