//! From the text of a cell to a number, a symbol's index or a gap.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::alphabet::Alphabet;
use super::bad_data::quoted;
use super::{BadData, Decimal, Result, Setting, numeral};

/// A cell as text, without the spaces around it, and with its accents in one form.
pub(super) fn text(cell: &[u8]) -> Result<Cow<'_, str>> {
    let text = str::from_utf8(cell).map_err(|_| {
        BadData::new(format!("{} is not UTF-8; save the file as UTF-8", quoted(cell)))
    })?;
    let text = text.trim();
    // After a space, the splitter takes quotes for a part of the cell.
    let text = match cell.first() {
        Some(b' ') => {
            text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
        }
        _ => text,
    };
    Ok(if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() })
}

/// What is left of a name when its letter case and its kinds of space do not count.
pub(super) fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().nfc().collect()
}

/// pandas writes whole numbers as 1.0 once their column has a gap.
pub(super) fn without_point_zero(name: &str) -> &str {
    name.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(name)
}

/// The number that `text` is with either decimal mark.
pub(super) fn number(text: &str) -> Option<f64> {
    if let Some(size) =
        text.strip_prefix('−').filter(|size| size.starts_with(|c: char| c.is_ascii_digit()))
    {
        return number(size).map(|size| -size);
    }
    let parsed = match text.split_once(',') {
        None => fast_float2::parse(text),
        Some(("", _) | (_, "")) => return None,
        Some((whole, fraction)) => fast_float2::parse(format!("{whole}.{fraction}")),
    };
    parsed.ok().filter(|number: &f64| !number.is_nan())
}

/// Whether `mark` may group the thousands of `text`, as in 1,234.
pub(super) fn may_be_grouped(text: &str, mark: char) -> bool {
    text.trim_start_matches(['-', '−', '+']).split_once(mark).is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    })
}

pub(super) fn ambiguous(text: &str) -> BadData {
    BadData::new(format!("the mark in {} may be decimal, or may group thousands", quoted(text)))
        .remedy(Setting::Decimal)
}

/// What marks a gap.
#[derive(Clone, Debug)]
pub(super) struct Gaps {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Gaps {
    pub fn new(marks: &[String]) -> Self {
        let words: Vec<_> = marks.iter().map(|mark| mark.trim().to_owned()).collect();
        Self { numbers: words.iter().filter_map(|word| number(word)).collect(), words }
    }

    pub fn has(&self, text: &str) -> bool {
        // `Na` is left for sodium.
        ["", "NA", "na"].contains(&text)
            || text.eq_ignore_ascii_case("NaN")
            || self.words.iter().any(|word| word.eq_ignore_ascii_case(text))
            || (!self.numbers.is_empty() && number(text).is_some_and(|x| self.numbers.contains(&x)))
    }

    /// Among symbols, the letter case counts: `n` need not be `N`.
    pub fn has_symbol(&self, text: &str) -> bool {
        ["", "NA", "NaN", "nan"].contains(&text)
            || self.words.iter().any(|word| word == text)
            || (!text.starts_with(char::is_alphabetic) && self.has(text))
    }
}

/// Reads the cells of frames.
#[derive(Clone, Debug)]
pub(super) struct Cells {
    pub gaps: Gaps,
    /// For each column of a frame.
    pub alphabets: Vec<Option<Alphabet>>,
    /// The first number that shows it settles it for the file.
    pub decimal: Option<Decimal>,
    /// Whether 1,234 has a decimal comma, as it does between semicolons.
    pub expects_commas: bool,
}

impl Cells {
    #[inline]
    pub fn read(&mut self, column: usize, cell: &[u8]) -> Result<f64> {
        let plain = match &self.alphabets[column] {
            None => {
                let cell = cell.trim_ascii();
                self.leading_number(column, cell)
                    .filter(|&(_, len)| len == cell.len())
                    .map(|(value, _)| value)
            }
            Some(alphabet) if self.gaps.words.is_empty() => {
                alphabet.find(cell).map(|index| index as f64)
            }
            Some(_) => None,
        };
        plain.map_or_else(|| self.read_text(column, &text(cell)?), Ok)
    }

    /// Most cells are a finite number with the decimal mark that the file has shown. This gives
    /// the value and the length of one that starts `bytes`, in a column of numbers.
    #[inline(always)]
    pub fn leading_number(&self, column: usize, bytes: &[u8]) -> Option<(f64, usize)> {
        if self.alphabets[column].is_some() {
            return None;
        }
        let (value, len) = numeral::leading(bytes, self.decimal)?;
        Some((if self.gaps.numbers.contains(&value) { f64::NAN } else { value }, len))
    }

    #[inline(never)]
    fn read_text(&mut self, column: usize, text: &str) -> Result<f64> {
        if let Some(alphabet) = &mut self.alphabets[column] {
            return Ok(match alphabet.find(text) {
                Some(index) if self.gaps.words.is_empty() => index as f64,
                _ if self.gaps.has_symbol(text) => f64::NAN,
                _ => alphabet.encode(text)? as f64,
            });
        }
        if self.gaps.has(text) {
            return Ok(f64::NAN);
        }
        let refuse = |what: &str| BadData::new(format!("{} {what}", quoted(text)));
        let value =
            number(text).ok_or_else(|| refuse("is not a number").remedy(Setting::Missing))?;
        if value.is_infinite() {
            return Err(refuse("is not finite").remedy(Setting::Missing));
        }
        match (self.decimal, text.contains(','), text.contains('.')) {
            (Some(Decimal::Point), true, _) => {
                return Err(refuse("has a comma, but the decimal mark is a point"));
            }
            (Some(Decimal::Comma), _, true) => {
                return Err(refuse("has a point, but the decimal mark is a comma"));
            }
            (None, true, _) if !self.expects_commas && may_be_grouped(text, ',') => {
                return Err(ambiguous(text));
            }
            (None, true, _) => self.decimal = Some(Decimal::Comma),
            (None, _, true) => self.decimal = Some(Decimal::Point),
            _ => {}
        }
        Ok(value)
    }

    /// As [`read`](Self::read), for a value of an array.
    #[inline]
    pub fn check(&mut self, column: usize, value: f64) -> Result<f64> {
        match &mut self.alphabets[column] {
            _ if value.is_nan() || self.gaps.numbers.contains(&value) => Ok(f64::NAN),
            _ if value.is_infinite() => self.read_text(column, &value.to_string()),
            Some(alphabet) if !alphabet.takes_indices => {
                Ok(alphabet.encode(&value.to_string())? as f64)
            }
            _ => Ok(value),
        }
    }
}
