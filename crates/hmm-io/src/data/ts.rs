//! sktime's `.ts`: tags up to `@data`, and then a line for each sequence. Colons part its columns,
//! commas part a column's values, `?` is a gap, and the label comes last.

use super::bad_data::quoted;
use super::cells::text;
use super::columns::Kind;
use super::lines::Lines;
use super::sink::Sink;
use super::source::Input;
use super::table::MAX_CELLS;
use super::{BadData, Result};

/// A line holds a whole sequence, so it may be far longer than a table's.
const LONGEST_LINE: usize = 256 << 20;

pub(super) fn is_tag(line: &[u8]) -> bool {
    let tags = ["problemname", "timestamps ", "univariate", "missing", "classlabel", "data"];
    let line = String::from_utf8_lossy(line).to_lowercase();
    line.strip_prefix('@').is_some_and(|rest| tags.iter().any(|tag| rest.starts_with(tag)))
}

#[derive(Default)]
struct Cases {
    has_label: bool,
    /// A regression's target stands where a label would.
    has_target: bool,
    is_past_tags: bool,
    /// The number of columns, and those of a frame, once a line has shown them.
    columns: Option<(usize, Vec<usize>)>,
    count: usize,
}

pub(super) fn read(input: Input, sink: &mut Sink<'_>) -> Result<()> {
    let (mut lines, mut line, mut cases) =
        (Lines::new(input, LONGEST_LINE), Vec::new(), Cases::default());
    while lines.next(&mut line)? {
        let outcome = match line.trim_ascii() {
            [] | [b'#' | b'%', ..] => Ok(()),
            line if cases.is_past_tags => cases.sequence(line, sink),
            line => cases.tag(line),
        };
        outcome.map_err(|error| error.on_line(lines.number))?;
    }
    Ok(())
}

impl Cases {
    fn tag(&mut self, line: &[u8]) -> Result<()> {
        let tag = text(line)?.to_lowercase();
        let mut words = tag.split_whitespace();
        match (words.next().unwrap_or_default(), words.next() == Some("true")) {
            ("@data", _) => self.is_past_tags = true,
            ("@classlabel", is_true) => self.has_label = is_true,
            ("@targetlabel", is_true) => self.has_target = is_true,
            ("@timestamps", true) => {
                return Err(BadData::new(
                    "values with time stamps cannot be read; save them as a table",
                ));
            }
            (tag, _) if tag.starts_with('@') => {}
            _ => return Err(BadData::new(format!("{} comes before `@data`", quoted(line)))),
        }
        Ok(())
    }

    fn sequence(&mut self, line: &[u8], sink: &mut Sink<'_>) -> Result<()> {
        let mut parts: Vec<_> = line.splitn(MAX_CELLS, |&byte| byte == b':').collect();
        let last = parts.pop_if(|_| self.has_label || self.has_target);
        let label = last.filter(|_| self.has_label).map(text).transpose()?;
        if parts.is_empty() {
            return Err(BadData::new("there is no `:` between the values and the label"));
        }
        let (width, frame) = match &mut self.columns {
            Some(columns) => columns,
            none => none.insert((parts.len(), sink.assign_plain(parts.len(), Kind::Numbers)?)),
        };
        if parts.len() != *width {
            return Err(BadData::new(format!(
                "it has {} columns, but the first sequence has {width}",
                parts.len()
            )));
        }
        let length = |column: usize| memchr::memchr_iter(b',', parts[column]).count() + 1;
        let frames = length(frame[0]);
        if let Some(&column) = frame.iter().find(|&&column| length(column) != frames) {
            let reason = format!(
                "it has {} values, but column {} has {frames}",
                length(column),
                frame[0] + 1
            );
            return Err(BadData::new(reason).in_column(column + 1));
        }

        sink.begin(Some(&self.count.to_string()), label.as_deref())?;
        self.count += 1;
        let mut values: Vec<_> =
            frame.iter().map(|&column| parts[column].split(|&byte| byte == b',')).collect();
        for _ in 0..frames {
            for (index, values) in values.iter_mut().enumerate() {
                let cell =
                    values.next().filter(|cell| cell.trim_ascii() != b"?").unwrap_or_default();
                let value = sink
                    .cells
                    .read(index, cell)
                    .map_err(|error| error.in_column(frame[index] + 1))?;
                sink.push(value);
            }
            sink.end_frame()?;
        }
        Ok(())
    }
}
