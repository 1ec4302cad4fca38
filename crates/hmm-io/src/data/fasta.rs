//! FASTA: a line `>id description`, and then a letter for each frame, in either case.
//!
//! A record is never held whole, nor is a line of letters: either may be a chromosome.

use std::io::BufRead;

use super::cells::text;
use super::columns::Kind;
use super::sink::Sink;
use super::source::Input;
use super::table::MAX_LINE;
use super::{BadData, Result, Symbols};

enum Place {
    LineStart,
    Letters,
    Comment,
    Title(Vec<u8>),
}

struct Records<'a, 'b> {
    sink: &'a mut Sink<'b>,
    place: Place,
    has_begun: bool,
    /// The value of each byte that has been met.
    codes: [Option<f64>; 256],
}

pub(super) fn read(mut input: Input, sink: &mut Sink<'_>) -> Result<()> {
    if sink.wanted.width.is_none() {
        sink.wanted.symbols = Symbols::All;
    }
    if sink.wanted.symbols == Symbols::None {
        return Err(BadData::new("FASTA holds letters, but the model names no symbols"));
    }
    sink.assign_plain(1, Kind::Text)?;
    let mut records =
        Records { sink, place: Place::LineStart, has_begun: false, codes: [None; 256] };
    let (mut line, mut previous) = (1, 0);
    loop {
        let buffer = input.fill_buf()?;
        if buffer.is_empty() {
            return records.step(b'\n').map_err(|error| error.on_line(line));
        }
        for &byte in buffer {
            records.step(byte).map_err(|error| error.on_line(line))?;
            line += u64::from(byte == b'\r' || (byte == b'\n' && previous != b'\r'));
            previous = byte;
        }
        let taken = buffer.len();
        input.consume(taken);
    }
}

impl Records<'_, '_> {
    fn step(&mut self, byte: u8) -> Result<()> {
        match (&mut self.place, byte) {
            (Place::Title(title), b'\n' | b'\r') => {
                self.sink.begin(text(title)?.split_whitespace().next(), None)?;
                (self.place, self.has_begun) = (Place::LineStart, true);
            }
            (_, b'\n' | b'\r') => self.place = Place::LineStart,
            (Place::Title(title), _) if title.len() < MAX_LINE => title.push(byte),
            (Place::Title(_), _) => return Err(BadData::new("the title is too long")),
            (Place::Comment, _) | (_, b' ' | b'\t') => {}
            (Place::LineStart, b'>') => self.place = Place::Title(Vec::new()),
            (Place::LineStart, b';' | b'#' | b'%') => self.place = Place::Comment,
            _ if !self.has_begun => return Err(BadData::new("letters come before the first `>`")),
            (_, b'>') => return Err(BadData::new("a `>` stands in the middle of a line")),
            _ => {
                let code = match self.codes[usize::from(byte)] {
                    Some(code) => code,
                    None if self.sink.cells.gaps.has(&char::from(byte).to_string()) => f64::NAN,
                    None => self.sink.cells.read(0, &[byte.to_ascii_uppercase()])?,
                };
                (self.place, self.codes[usize::from(byte)]) = (Place::Letters, Some(code));
                self.sink.push(code);
                self.sink.end_frame()?;
            }
        }
        Ok(())
    }
}
