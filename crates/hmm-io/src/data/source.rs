//! Opens a file, and tells its format by its first bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::sink::Sink;
use super::{BadData, Result, fasta, numpy, table, ts};
use crate::encoding::as_utf8;

pub(super) type Input = BufReader<Box<dyn Read>>;

fn buffered(bytes: impl Read + 'static) -> Input {
    BufReader::with_capacity(1 << 16, Box::new(bytes))
}

pub(super) fn read_file(path: &Path, sink: &mut Sink<'_>) -> Result<()> {
    let file = File::open(path)?;
    let mut input = buffered(file.try_clone()?);
    if input.fill_buf()?.starts_with(numpy::ARCHIVE) && file.metadata()?.is_file() {
        return numpy::read_archive(BufReader::new(file), sink);
    }
    read(input, sink)
}

pub(super) fn read_standard_input(sink: &mut Sink<'_>) -> Result<()> {
    read(buffered(io::stdin()), sink)
}

fn read(mut input: Input, sink: &mut Sink<'_>) -> Result<()> {
    if input.fill_buf()?.starts_with(b"\x1f\x8b") {
        input = buffered(MultiGzDecoder::new(input));
    }
    // The decoder waits for three bytes, and a live pipe may have sent two.
    if matches!(input.fill_buf()?, [0xef | 0xfe | 0xff, ..]) {
        input = buffered(as_utf8(input));
    }
    let start = input.fill_buf()?;
    let mut lines = start.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !matches!(line, [] | [b'#' | b'%', ..]));
    if start.starts_with(numpy::ARRAY) {
        numpy::read_array(input, sink)
    } else if start.starts_with(numpy::ARCHIVE) {
        // An archive has its index at the end, and a pipe cannot seek.
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes)?;
        numpy::read_archive(Cursor::new(bytes), sink)
    } else if first.is_some_and(|line| line.contains(&0)) {
        Err(BadData::new("this is not text in UTF-8, or in UTF-16 with a byte-order mark"))
    } else if first.is_some_and(|line| line.starts_with(b">")) {
        fasta::read(input, sink)
    } else if first.is_some_and(ts::is_tag) {
        ts::read(input, sink)
    } else {
        table::read(input, sink)
    }
}
