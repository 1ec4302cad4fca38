//! Which columns of a file make a frame, and which hold the id, the label and the time.

mod kind;

use std::collections::{HashMap, HashSet};

use hmm_core::MAX_WIDTH;

pub(super) use kind::Kind;

use super::alphabet::Alphabet;
use super::bad_data::{listed, quoted};
use super::cells::folded;
use super::{BadData, Options, Result, Setting, Summary, Symbols};

#[derive(Debug)]
pub(super) struct Column {
    pub index: usize,
    /// Empty if it has none.
    pub name: String,
    pub kind: Kind,
}

impl Column {
    pub fn title(&self) -> String {
        if self.name.is_empty() { (self.index + 1).to_string() } else { self.name.clone() }
    }
}

#[derive(Debug)]
pub(super) struct Roles {
    pub frame: Vec<usize>,
    pub id: Option<usize>,
    pub label: Option<usize>,
    pub time: Option<usize>,
}

impl Roles {
    /// The columns with no role, but for those that a trailing separator makes.
    pub fn unused<'a>(&self, columns: &'a [Column]) -> impl Iterator<Item = &'a Column> {
        let others = [&self.id, &self.label, &self.time].into_iter().flatten();
        let used: HashSet<_> = self.frame.iter().chain(others).copied().collect();
        columns.iter().filter(move |column| {
            !used.contains(&column.index) && (column.kind != Kind::Empty || !column.name.is_empty())
        })
    }
}

/// What the caller, or the first file, asks of a file.
#[derive(Clone, Debug, Default)]
pub(super) struct Wanted {
    pub names: Option<Vec<String>>,
    pub width: Option<usize>,
    pub symbols: Symbols,
    pub labels: bool,
}

impl Wanted {
    /// The names of the columns of a frame, if they are known. Where the options only repeat the
    /// model's names, the model's order holds.
    pub fn names<'a>(&'a self, options: &'a Options) -> Option<&'a [String]> {
        let set = |names: &[String]| names.iter().map(|name| folded(name)).collect::<HashSet<_>>();
        match (&options.columns, &self.names) {
            (Some(given), Some(own)) if set(given) == set(own) => Some(own),
            (given, own) => given.as_deref().or(own.as_deref()),
        }
    }

    pub fn assign(&self, columns: &[Column], options: &Options) -> Result<Roles> {
        let finder = Finder::new(columns);
        let is_named = columns.iter().any(|column| !column.name.is_empty());
        let names = self.names(options).filter(|_| is_named || options.columns.is_some());
        let find_all = |names: &[String]| names.iter().map(|name| finder.require(name)).collect();
        let frame: Result<Vec<_>> = names.map_or(Ok(Vec::new()), find_all);
        let frame = frame.map_err(|error| error.remedy(Setting::Columns))?;
        self.check_order(names.unwrap_or_default())?;
        let role = |given: &Option<String>, default| match given {
            Some(name) if name.is_empty() => Ok(None),
            Some(name) => finder.require(name).map(Some),
            None => Ok(finder.find(default)?.filter(|index| !frame.contains(index))),
        };
        let (id, label) = (role(&options.id, "id")?, role(&options.label, "label")?);
        let time = options.time.as_deref().map(|name| finder.require(name)).transpose()?;
        let mut roles = Roles { frame, id, label, time };
        if names.is_none() {
            roles.frame = self.choose(&roles.unused(columns).collect::<Vec<_>>(), is_named)?;
            for &index in &roles.frame {
                finder.find(&columns[index].name)?;
            }
        }
        self.check(&roles.frame, columns).map_err(|error| error.remedy(Setting::Columns))?;
        Ok(Roles { label: label.filter(|_| self.labels), ..roles })
    }

    /// Other columns may stand in for the model's, but none of its own may move to another place.
    fn check_order(&self, names: &[String]) -> Result<()> {
        let own = self.names.as_deref().unwrap_or_default();
        let places: HashSet<_> = own.iter().map(|name| folded(name)).collect();
        let is_moved = |(name, own): &(&String, &String)| {
            folded(name) != folded(own) && places.contains(&folded(name))
        };
        match names.iter().zip(own).find(is_moved) {
            Some((name, instead)) if names.len() == own.len() => {
                let reason = format!(
                    "it would stand in for {}; the model's columns are {}",
                    quoted(instead),
                    listed(own)
                );
                Err(BadData::new(reason).in_column(name).remedy(Setting::Columns))
            }
            _ => Ok(()),
        }
    }

    /// The columns of a frame, when nobody has named them.
    fn choose(&self, free: &[&Column], is_named: bool) -> Result<Vec<usize>> {
        let takes_text = self.symbols != Symbols::None;
        let is_sure = |column: &&&Column| {
            column.kind == Kind::Numbers || (takes_text && column.kind == Kind::Text)
        };
        let is_possible =
            |column: &&&Column| is_sure(column) || matches!(column.kind, Kind::Doubtful(_));
        let sure: Vec<_> = free.iter().filter(is_sure).map(|column| column.index).collect();
        let possible: Vec<_> = free.iter().filter(is_possible).map(|column| column.index).collect();
        let doubt = free.iter().find_map(|column| match column.kind {
            Kind::Doubtful(reason) => Some((column, reason)),
            _ => None,
        });
        match (self.width, doubt) {
            (Some(width), _) if width == sure.len() => Ok(sure),
            (Some(width), _) if width == possible.len() && (width == 1 || !is_named) => {
                Ok(possible)
            }
            (None, _) if possible.len() == 1 => Ok(possible),
            (_, Some((column, reason))) => Err(BadData::new(format!(
                "{reason}, so it may not be a measurement; the columns are {}",
                listed(free.iter().map(|column| column.title()))
            ))
            .in_column(column.title())
            .remedy(Setting::Columns)),
            _ if sure.is_empty() => {
                let has_text = free.iter().any(|column| column.kind == Kind::Text);
                let titles = listed(free.iter().map(|column| column.title()));
                Err(BadData::new(format!(
                    "no column holds measurements in numbers; there are only [{titles}]"
                ))
                .remedy(if has_text && self.width.is_none() {
                    Setting::Symbols
                } else {
                    Setting::Columns
                }))
            }
            _ => Ok(sure),
        }
    }

    fn check(&self, frame: &[usize], columns: &[Column]) -> Result<()> {
        let (found, mut seen) = (frame.len(), HashSet::new());
        let titles = || listed(frame.iter().map(|&index| columns[index].title()));
        if let Some(&index) = frame.iter().find(|&index| !seen.insert(index)) {
            return Err(BadData::new("it is chosen twice").in_column(columns[index].title()));
        }
        match self.width {
            Some(width) if width != found => Err(BadData::new(format!(
                "the number of columns must be {width}, but is {found}: {}",
                titles()
            ))),
            _ if !(1..=MAX_WIDTH).contains(&found) => Err(BadData::new(format!(
                "the number of columns is {found}, but must be from 1 to {MAX_WIDTH}"
            ))),
            _ => Ok(()),
        }
    }

    /// Takes the first file's columns for what later files must have, and opens their alphabets.
    pub fn settle(&mut self, summary: &Summary, alphabets: &mut Vec<Option<Alphabet>>) {
        let width = summary.columns.len();
        self.width = Some(width);
        if self.names.is_none() && summary.has_names {
            self.names = Some(summary.columns.clone());
        }
        let has_symbols = |column: usize| match &self.symbols {
            Symbols::Each(each) => each[column],
            all_or_none => *all_or_none == Symbols::All,
        };
        if alphabets.is_empty() {
            alphabets.extend((0..width).map(|column| has_symbols(column).then(Alphabet::open)));
        }
    }
}

/// Finds columns by name.
struct Finder<'a> {
    columns: &'a [Column],
    by_folded: HashMap<String, Vec<usize>>,
}

impl<'a> Finder<'a> {
    fn new(columns: &'a [Column]) -> Self {
        let mut by_folded = HashMap::<_, Vec<_>>::new();
        for column in columns.iter().filter(|column| !column.name.is_empty()) {
            by_folded.entry(folded(&column.name)).or_default().push(column.index);
        }
        Self { columns, by_folded }
    }

    /// The letter case counts only where it tells columns apart.
    fn find(&self, name: &str) -> Result<Option<usize>> {
        let Some(alike) = self.by_folded.get(&folded(name)) else { return Ok(None) };
        let exact: Vec<_> =
            alike.iter().filter(|&&index| self.columns[index].name == name).collect();
        match (&alike[..], &exact[..]) {
            (&[only], _) | (_, &[&only]) => Ok(Some(only)),
            _ => Err(BadData::new(format!(
                "columns {} and {} are both named {}",
                alike[0] + 1,
                alike[1] + 1,
                quoted(name)
            ))),
        }
    }

    fn require(&self, name: &str) -> Result<usize> {
        let number = name.parse().ok().filter(|number| (1..=self.columns.len()).contains(number));
        self.find(name)?.or(number.map(|number: usize| number - 1)).ok_or_else(|| {
            let titles = listed(self.columns.iter().map(Column::title));
            BadData::new(format!("there is no column {}; the columns are {titles}", quoted(name)))
        })
    }
}
