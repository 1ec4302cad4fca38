//! Names that are one name typed in two ways, which would split a sequence or a class.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::bad_data::quoted;
use super::{BadData, Result};

/// The first spelling of each name, by its plain form.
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
