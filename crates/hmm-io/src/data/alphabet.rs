//! Symbols by name, and the indices that stand for them in a frame.

use foldhash::HashMap;

use super::bad_data::{listed, quoted};
use super::cells::{folded, without_point_zero};
use super::{BadData, Result, Setting};
use crate::Label;

/// The most symbols that data may bring to an alphabet.
const MOST_SYMBOLS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) struct Alphabet {
    symbols: Vec<String>,
    indices: HashMap<Vec<u8>, usize>,
    /// A model's alphabet takes no new symbol, and forgives the letter case where that is safe.
    by_folded: Option<HashMap<String, Option<usize>>>,
    /// Whether these are a model's symbols and none is a number, so that a number is an index.
    pub takes_indices: bool,
}

impl Alphabet {
    pub fn open() -> Self {
        Self {
            symbols: Vec::new(),
            indices: HashMap::default(),
            by_folded: None,
            takes_indices: false,
        }
    }

    pub fn closed(symbols: &[String]) -> Self {
        let mut by_folded = HashMap::default();
        for (index, symbol) in symbols.iter().enumerate() {
            by_folded.entry(folded(symbol)).and_modify(|only| *only = None).or_insert(Some(index));
        }
        let indices = numbered(symbols);
        let takes_indices = symbols.iter().all(|symbol| symbol.parse::<f64>().is_err());
        Self { symbols: symbols.into(), indices, by_folded: Some(by_folded), takes_indices }
    }

    pub fn symbols(&self) -> &[String] {
        &self.symbols
    }

    pub fn find(&self, symbol: impl AsRef<[u8]>) -> Option<usize> {
        self.indices.get(symbol.as_ref()).copied()
    }

    /// Whether this is a symbol, in any letter case if it is a model's.
    pub fn has(&self, symbol: &str) -> bool {
        self.find(symbol).is_some()
            || self.by_folded.as_ref().is_some_and(|all| all.contains_key(&folded(symbol)))
    }

    pub fn encode(&mut self, symbol: &str) -> Result<usize> {
        let symbol = without_point_zero(symbol);
        if let Some(index) = self.find(symbol) {
            return Ok(index);
        }
        if let Some(by_folded) = &self.by_folded {
            // An apostrophe keeps a symbol such as `-a` from being a spreadsheet's formula.
            let unmarked = || self.find(symbol.strip_prefix('\'')?);
            return by_folded.get(&folded(symbol)).copied().flatten().or_else(unmarked).ok_or_else(
                || {
                    let (symbol, known) = (quoted(symbol), listed(&self.symbols));
                    BadData::new(format!("{symbol} is not one of the model's symbols: {known}"))
                        .remedy(Setting::Missing)
                },
            );
        }
        if self.symbols.len() == MOST_SYMBOLS {
            return Err(BadData::new(format!("there are more than {MOST_SYMBOLS} symbols")));
        }
        self.indices.insert(symbol.into(), self.symbols.len());
        self.symbols.push(symbol.into());
        Ok(self.symbols.len() - 1)
    }

    /// Sorts symbols that came from the data, so that the order of the rows does not number them,
    /// and renumbers the `values` that stand for them.
    pub fn sort<'a>(&mut self, values: impl Iterator<Item = &'a mut f64>) {
        if self.by_folded.is_none() {
            let old = self.symbols.clone();
            self.symbols.sort_by_cached_key(|symbol| Label::parse(symbol));
            self.indices = numbered(&self.symbols);
            let new: Vec<_> =
                old.iter().map(|symbol| self.indices[symbol.as_bytes()] as f64).collect();
            values.filter(|value| !value.is_nan()).for_each(|value| *value = new[*value as usize]);
        }
    }
}

fn numbered(symbols: &[String]) -> HashMap<Vec<u8>, usize> {
    symbols.iter().map(|symbol| symbol.as_bytes().into()).zip(0..).collect()
}
