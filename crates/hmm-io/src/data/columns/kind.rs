//! What a column holds, judged by its name and its first cells. A year or a row number that became
//! a feature would ruin a fit in silence.

use crate::data::cells::{Gaps, folded, number};

/// Names that are never those of a measurement. `hmmkit sample` writes `frame` and `state`.
const BOOKKEEPING: [&str; 14] = [
    "id",
    "year",
    "yr",
    "month",
    "date",
    "datetime",
    "timestamp",
    "index",
    "idx",
    "row",
    "rownames",
    "unnamed: 0",
    "frame",
    "state",
];
/// Words that may name either: a `time` may be a clock's or a response time.
const SUSPECT: [&str; 28] = [
    "time",
    "t",
    "step",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "hour",
    "minute",
    "date",
    "timestamp",
    "period",
    "index",
    "frame",
    "id",
    "no",
    "trial",
    "subject",
    "participant",
    "patient",
    "epoch",
    "track",
    "group",
    "seq",
    "session",
    "sequence",
    "class",
];
/// With fewer cells than this, measurements too may well rise or be evenly spaced.
const TELLING: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::data) enum Kind {
    Numbers,
    Text,
    Empty,
    Bookkeeping,
    /// Only the user can say, for this reason.
    Doubtful(&'static str),
}

impl Kind {
    /// `is_whole` says that `cells` are all that the column has.
    pub fn of(name: &str, cells: &[&str], gaps: &Gaps, is_whole: bool) -> Self {
        let filled: Vec<_> = cells.iter().filter(|cell| !gaps.has(cell)).collect();
        let numbers: Vec<_> = filled.iter().filter_map(|cell| number(cell)).collect();
        if BOOKKEEPING.contains(&folded(name).as_str()) {
            Self::Bookkeeping
        } else if filled.is_empty() {
            let is_padding = name.trim().is_empty()
                && cells.len() > 1
                && cells.iter().all(|cell| cell.is_empty());
            if is_whole || is_padding {
                Self::Empty
            } else {
                Self::Doubtful("its first rows are empty")
            }
        } else if numbers.is_empty() && filled.iter().all(|cell| is_dressed(cell)) {
            Self::Doubtful("its numbers have units or marks that must be taken out")
        } else if numbers.is_empty() {
            Self::Text
        } else if 2 * numbers.len() < filled.len() {
            Self::Doubtful("it holds more text than numbers")
        } else {
            Self::of_numbers(&folded(&spaced(name)), &numbers)
        }
    }

    fn of_numbers(name: &str, numbers: &[f64]) -> Self {
        let steps: Vec<_> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let share = |holds: &dyn Fn(f64) -> bool| {
            steps.iter().filter(|&&step| holds(step)).count() as f64 / steps.len() as f64
        };
        let is_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let is_telling = numbers.len() >= TELLING;
        // A clock or a counter may start again with each sequence.
        let rises = share(&|step| step > 0.0) >= 0.8;
        let is_even = is_telling
            && steps[0] != 0.0
            && share(&|step| (step - steps[0]).abs() <= 1e-6 * step.abs()) >= 0.75;
        let never_falls = is_telling && share(&|step| step >= 0.0) == 1.0;
        let is_long = numbers.len() >= 2 * TELLING;
        let counts_and_restarts = numbers.windows(2).all(|pair| {
            pair[1] == pair[0] + 1.0 || (pair[1] == numbers[0] && pair[0] > numbers[0] + 1.0)
        });

        let is_suspect =
            name.split(|c: char| !c.is_alphanumeric()).any(|word| SUSPECT.contains(&word));
        if SUSPECT.contains(&name) && (is_even || (rises && never_falls)) {
            Self::Bookkeeping
        } else if is_suspect && (is_whole || rises) {
            Self::Doubtful("its name is that of a time or a counter")
        } else if is_even {
            Self::Doubtful("its values are evenly spaced")
        } else if is_whole && never_falls && steps.iter().any(|&step| step > 0.0) {
            Self::Doubtful("it holds whole numbers that never fall")
        } else if is_long && share(&|step| step > 0.0) == 1.0 {
            Self::Doubtful("its values only ever rise")
        } else if is_long && is_whole && counts_and_restarts {
            Self::Doubtful("it counts up and starts again")
        } else {
            Self::Numbers
        }
    }
}

/// `subjectID` as `subject ID`.
fn spaced(name: &str) -> String {
    let mut words = String::new();
    for letter in name.chars() {
        words.extend((letter.is_uppercase() && words.ends_with(char::is_lowercase)).then_some(' '));
        words.push(letter);
    }
    words
}

/// Whether `cell` is a number as a spreadsheet formats it: $5, 12%, 1,234.5 or 3 kg.
fn is_dressed(cell: &str) -> bool {
    let is_dress = |c: char| c.is_whitespace() || "$€£¥%°,'()".contains(c);
    number(&cell.trim_end_matches(char::is_alphabetic).replace(is_dress, "")).is_some()
}
