//! Sequences from NumPy's arrays and archives, in the shapes that hmmlearn and dynamax take.

use std::io::{self, Read, Seek};

use zip::ZipArchive;

use super::bad_data::listed;
use super::columns::Kind;
use super::npy::Array;
use super::sink::Sink;
use super::table::MAX_CELLS;
use super::{BadData, Result};

pub(super) const ARRAY: &[u8] = b"\x93NUMPY";
pub(super) const ARCHIVE: &[u8] = b"PK\x03\x04";

pub(super) fn read_array(input: impl Read, sink: &mut Sink<'_>) -> Result<()> {
    read_frames(Array::open(input)?, None, None, sink)
}

pub(super) fn read_archive(input: impl Read + Seek, sink: &mut Sink<'_>) -> Result<()> {
    let mut archive = ZipArchive::new(input).map_err(BadData::new)?;
    let names: Vec<String> = archive
        .file_names()
        .map(|name| name.map(Into::into))
        .collect::<zip::result::ZipResult<_>>()
        .map_err(BadData::new)?;
    let arrays: Vec<_> = names.iter().filter_map(|name| name.strip_suffix(".npy")).collect();
    let find = |wanted: &str| arrays.iter().find(|name| name.eq_ignore_ascii_case(wanted));
    let frames = match (find("X"), &arrays[..]) {
        (Some(name), _) | (None, [name]) => name,
        (None, []) => {
            return Err(BadData::new(
                "this archive holds no NumPy array; if it is a spreadsheet, save it as CSV",
            ));
        }
        _ => return Err(BadData::new(format!("there is no array X, only {}", listed(&arrays)))),
    };
    let is_known = |name: &&&str| {
        *name == frames || ["lengths", "y"].iter().any(|known| find(known) == Some(name))
    };
    sink.summary
        .left_out
        .extend(arrays.iter().filter(|name| !is_known(name)).map(|name| format!("array {name}")));

    let mut list = |name: &&str| {
        let array = open(&mut archive, name)?;
        match array.shape[..] {
            [_] | [_, 1] => Ok(array.texts()?.collect::<io::Result<Vec<_>>>()?),
            _ => Err(BadData::new(format!(
                "{name} has the shape {:?}, but must be a list",
                array.shape
            ))),
        }
    };
    let lengths = find("lengths").map(&mut list).transpose()?;
    let labels =
        find("y").filter(|&name| name != frames && sink.wanted.labels).map(list).transpose()?;
    let count = |text: &String| {
        text.parse()
            .map_err(|_| BadData::new(format!("lengths holds {text:?}, which is not a count")))
    };
    let lengths = lengths.map(|lengths| lengths.iter().map(count).collect()).transpose()?;
    read_frames(open(&mut archive, frames)?, lengths, labels, sink)
}

fn open<'a>(
    archive: &'a mut ZipArchive<impl Read + Seek>,
    name: &str,
) -> Result<Array<impl Read + 'a>> {
    Array::open(Checked::new(archive.by_name(&format!("{name}.npy")).map_err(BadData::new)?))
}

/// An entry of an archive. Its checksum is compared only by a read past its end, which this makes.
struct Checked<R>(io::BufReader<R>);

impl<R: Read> Checked<R> {
    fn new(entry: R) -> Self {
        Self(io::BufReader::new(entry))
    }
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        io::BufRead::fill_buf(&mut self.0)?;
        Ok(count)
    }
}

/// With three axes, `lengths` says how much of each sequence is not padding.
fn read_frames(
    array: Array<impl Read>,
    lengths: Option<Vec<usize>>,
    labels: Option<Vec<String>>,
    sink: &mut Sink<'_>,
) -> Result<()> {
    let (items, rows, width) = match array.shape[..] {
        [rows] => (None, rows, 1),
        [rows, width @ 1..=MAX_CELLS] => (None, rows, width),
        [items, rows @ (1..), width @ 1..=MAX_CELLS] => (Some(items), rows, width),
        _ => {
            return Err(BadData::new(format!(
                "the shape is {:?}, but must be [frames], [frames, columns] or [sequences, frames, columns], \
                 with at most {MAX_CELLS} columns and no axis empty",
                array.shape
            )));
        }
    };
    let count = lengths.as_ref().map(Vec::len).or(items).unwrap_or(1);
    let fits = |lengths: &Vec<usize>| match items {
        None => {
            lengths.iter().try_fold(0_usize, |sum, &length| sum.checked_add(length)) == Some(rows)
        }
        Some(items) => count == items && lengths.iter().all(|&length| length <= rows),
    };
    if let Some(lengths) = lengths.as_ref().filter(|lengths| !fits(lengths)) {
        let lengths = listed(lengths.iter().map(usize::to_string));
        return Err(BadData::new(format!(
            "the lengths {lengths} do not fit the shape {:?}",
            array.shape
        )));
    }
    if let Some(found) = labels.as_ref().map(Vec::len).filter(|&found| found != count) {
        return Err(BadData::new(format!(
            "y has {found} labels, but must have one for each of the {count} sequences"
        )));
    }

    let frame = sink.assign_plain(width, Kind::Numbers)?;
    let (mut values, mut row) = (array.numbers()?, vec![0.0; width]);
    for index in 0..count {
        let id = (items.is_some() || lengths.is_some()).then(|| index.to_string());
        sink.begin(id.as_deref(), labels.as_ref().map(|labels| labels[index].as_str()))?;
        let length = lengths.as_ref().map_or(rows, |lengths| lengths[index]);
        for t in 0..items.map_or(length, |_| rows) {
            row.iter_mut()
                .zip(&mut values)
                .try_for_each(|(slot, value)| value.map(|value| *slot = value))?;
            if t < length {
                for (slot, &column) in frame.iter().enumerate() {
                    let value = sink.cells.check(slot, row[column]).map_err(|error| {
                        let reason = format!("sequence {index}, frame {t}: {}", error.reason);
                        BadData { reason, ..error }.in_column(column + 1)
                    })?;
                    sink.push(value);
                }
                sink.end_frame()?;
            }
        }
    }
    Ok(())
}
