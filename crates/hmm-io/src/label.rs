//! The name of a class.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The label of a class in a file. Numbers sort by value, and ahead of text.
///
/// ```
/// # use hmmkit::io::Label;
/// assert!(Label::parse("9") < Label::parse("10"));
/// assert_eq!([Label::parse("0"), Label::parse("-7")], [0, -7].map(Label::Integer));
/// for text in ["007", "+7", "-0"] {
///     assert_eq!(Label::parse(text), Label::from(text));
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected text or a whole number")]
pub enum Label {
    /// A whole number.
    Integer(i64),
    /// Anything else.
    Text(String),
}

impl Label {
    /// A number if `text` is just how that number prints, and otherwise the text itself.
    pub fn parse(text: &str) -> Self {
        integer(text).map_or_else(|| text.into(), Self::Integer)
    }
}

/// The whole number that prints as `text`.
pub(crate) fn integer(text: &str) -> Option<i64> {
    let is_printed = matches!(text.as_bytes(), b"0" | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    text.parse().ok().filter(|_| is_printed)
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Label {
            fn from(number: $integer) -> Self {
                Self::parse(&number.to_string())
            }
        }
    )*};
}

// One beyond `i64` is kept as text.
from_integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

impl From<char> for Label {
    fn from(letter: char) -> Self {
        Self::Text(letter.into())
    }
}

impl From<String> for Label {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
