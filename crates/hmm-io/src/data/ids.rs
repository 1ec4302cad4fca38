//! The ids that files have used.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use crate::label::integer;

/// A set of ids. Most files count them up, which then takes no memory. Any other is kept as a
/// hash of 128 bits, which is smaller than most and as good as unique.
#[derive(Debug, Default)]
pub(super) struct Ids {
    counted: Range<i64>,
    others: HashSet<[u64; 2]>,
}

impl Ids {
    pub fn contains(&self, id: &str) -> bool {
        integer(id).is_some_and(|number| self.counted.contains(&number))
            || (!self.others.is_empty() && self.others.contains(&fingerprint(id)))
    }

    /// Whether `id` is new.
    pub fn insert(&mut self, id: &str) -> bool {
        if self.contains(id) {
            return false;
        }
        match integer(id) {
            Some(number) if number < i64::MAX && self.counted.is_empty() => {
                self.counted = number..number + 1
            }
            Some(number) if number < i64::MAX && number == self.counted.end => {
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
