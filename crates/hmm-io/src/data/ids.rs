//! The ids and the labels that files have used.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::bad_data::quoted;
use super::{BadData, Result};
use crate::Label;

/// A set of ids. Most files count them up, which then takes no memory. Any other is kept as a
/// hash of 128 bits, which is smaller than most and as good as unique.
#[derive(Debug, Default)]
pub(super) struct Ids {
    counted: Range<i64>,
    others: HashSet<[u64; 2]>,
}

impl Ids {
    pub fn contains(&self, id: &str) -> bool {
        matches!(Label::parse(id), Label::Integer(number) if self.counted.contains(&number))
            || self.others.contains(&fingerprint(id))
    }

    /// Whether `id` is new.
    pub fn insert(&mut self, id: &str) -> bool {
        if self.contains(id) {
            return false;
        }
        match Label::parse(id) {
            Label::Integer(number) if number < i64::MAX && self.counted.is_empty() => {
                self.counted = number..number + 1
            }
            Label::Integer(number) if number < i64::MAX && number == self.counted.end => {
                self.counted.end += 1
            }
            _ => _ = self.others.insert(fingerprint(id)),
        }
        true
    }

    pub fn extend(&mut self, other: Self) {
        if self.counted.is_empty() {
            self.counted = other.counted;
        } else {
            other.counted.for_each(|number| _ = self.insert(&number.to_string()));
        }
        self.others.extend(other.others);
    }
}

fn fingerprint(id: &str) -> [u64; 2] {
    [false, true].map(|half| BuildHasherDefault::<DefaultHasher>::new().hash_one((half, id)))
}

/// Finds names that are one name typed in two ways, which would split a sequence or a class.
#[derive(Debug, Default)]
pub(super) struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn check(&mut self, kind: &str, name: &str) -> Result<()> {
        // Short codes, such as `a` and `A`, differ on purpose.
        if name.chars().filter(|c| c.is_alphabetic()).count() < 3 {
            return Ok(());
        }
        let plain = name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
        let first = self.0.entry(plain).or_insert_with(|| name.into());
        if first == name {
            return Ok(());
        }
        let (first, name) = (quoted(first), quoted(name));
        Err(BadData::new(format!(
            "the {kind} {name} is almost {first}; make them equal, or plainly different"
        )))
    }

    /// As [`check`](Self::check), against the name before alone.
    pub fn check_next(&mut self, kind: &str, name: &str) -> Result<()> {
        self.check(kind, name)?;
        self.0.retain(|_, first| first == name);
        Ok(())
    }
}
