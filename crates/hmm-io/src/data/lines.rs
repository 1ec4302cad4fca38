//! Lines of bounded length, with any of the three line ends.

use std::collections::VecDeque;
use std::io::BufRead;

use memchr::memchr2;

use super::source::Input;
use super::{BadData, Result};

pub(super) struct Lines {
    input: Input,
    limit: usize,
    /// Lines that were looked at, and are still to be given.
    ahead: VecDeque<Vec<u8>>,
    after_return: bool,
    /// Of the line that was given last, from 1.
    pub number: u64,
}

impl Lines {
    pub fn new(input: Input, limit: usize) -> Self {
        Self { input, limit, ahead: VecDeque::new(), after_return: false, number: 0 }
    }

    /// Puts the next line in `line`, or says that there is none.
    pub fn next(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        let is_there = match self.ahead.pop_front() {
            Some(seen) => {
                *line = seen;
                true
            }
            None => self.read(line)?,
        };
        self.number += u64::from(is_there);
        Ok(is_there)
    }

    /// Looks one line further ahead.
    pub fn peek(&mut self) -> Result<Option<&[u8]>> {
        let mut line = Vec::new();
        if !self.read(&mut line)? {
            return Ok(None);
        }
        self.ahead.push_back(line);
        Ok(self.ahead.back().map(Vec::as_slice))
    }

    /// Whether the next line has yet to arrive.
    pub fn may_wait(&self) -> bool {
        self.ahead.is_empty() && memchr2(b'\n', b'\r', self.buffered()).is_none()
    }

    /// What has arrived of the next lines, unless some were looked at.
    pub fn buffered(&self) -> &[u8] {
        let buffer = if self.ahead.is_empty() { self.input.buffer() } else { &[] };
        buffer.strip_prefix(b"\n").filter(|_| self.after_return).unwrap_or(buffer)
    }

    /// Passes over whole `lines` that end in a line feed, and take this many `bytes` of those.
    pub fn skip(&mut self, bytes: usize, lines: u64) {
        if lines > 0 {
            self.input.consume(self.input.buffer().len() - self.buffered().len() + bytes);
            (self.number, self.after_return) = (self.number + lines, false);
        }
    }

    fn read(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        if std::mem::take(&mut self.after_return) && self.input.fill_buf()?.starts_with(b"\n") {
            self.input.consume(1);
        }
        loop {
            let buffer = self.input.fill_buf()?;
            let end = memchr2(b'\n', b'\r', buffer);
            let taken = end.unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..taken]);
            if line.len() > self.limit {
                let error =
                    BadData::new(format!("the line is longer than {} MiB", self.limit >> 20));
                return Err(error.on_line(self.number + self.ahead.len() as u64 + 1));
            }
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.input.consume(taken + usize::from(end.is_some()));
            if end.is_some() || taken == 0 {
                return Ok(end.is_some() || !line.is_empty());
            }
        }
    }
}
