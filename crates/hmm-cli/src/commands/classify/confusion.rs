//! How a classifier's answers compare with the true labels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use hmm_io::Label;

use crate::report::{say, table};

/// With more classes than this, a list of the commonest mistakes takes the matrix's place.
const MOST_SHOWN: usize = 30;

pub struct Confusion {
    names: Vec<String>,
    classes: HashMap<String, usize>,
    /// By true class and answer. One past the last class is a label that no class has, or no
    /// answer.
    counts: BTreeMap<(usize, usize), usize>,
    first_stranger: Option<String>,
    unanswered: usize,
}

impl Confusion {
    pub fn new(labels: &[Label]) -> Self {
        let names: Vec<_> = labels.iter().map(Label::to_string).collect();
        let classes = names.iter().cloned().zip(0..).collect();
        Self { names, classes, counts: BTreeMap::new(), first_stranger: None, unanswered: 0 }
    }

    /// Labels are compared as text, for a file may have "7" where the data has 7.
    pub fn add(&mut self, truth: Option<&Label>, answer: Option<&Label>) {
        self.unanswered += usize::from(answer.is_none());
        let Some(label) = truth else { return };
        let class = |label: &Label| self.classes.get(&label.to_string()).copied();
        let (truth, answer, none) = (class(label), answer.and_then(class), self.names.len());
        *self.counts.entry((truth.unwrap_or(none), answer.unwrap_or(none))).or_default() += 1;
        if truth.is_none() {
            self.first_stranger.get_or_insert_with(|| label.to_string());
        }
    }

    pub fn report(&self) {
        if self.unanswered > 0 {
            say(format_args!(
                "warning: no class can emit {} of the sequences, so they have no answer",
                self.unanswered
            ));
        }
        if let Some(label) = &self.first_stranger {
            say(format_args!(
                "warning: a label that no class has, such as {label:?}, counts as a mistake"
            ));
        }
        let total: usize = self.counts.values().sum();
        if total == 0 {
            return;
        }
        let right: usize = (0..self.names.len()).map(|class| self.count(class, class)).sum();
        say(format_args!(
            "Accuracy {:.2}% ({right} of {total})",
            100.0 * right as f64 / total as f64
        ));
        if self.names.len() <= MOST_SHOWN {
            say(format_args!(
                "Confusion matrix, with a row for each label and a column for each answer\n{}",
                self.matrix()
            ));
        } else if right < total {
            say(format_args!("The commonest mistakes\n{}", self.mistakes()));
        }
    }

    fn count(&self, truth: usize, answer: usize) -> usize {
        self.counts.get(&(truth, answer)).copied().unwrap_or(0)
    }

    fn name(&self, class: usize) -> String {
        self.names.get(class).map_or("(no class)", String::as_str).into()
    }

    fn matrix(&self) -> String {
        let truths: BTreeSet<_> = self.counts.keys().map(|&(truth, _)| truth).collect();
        let answers: BTreeSet<_> =
            (0..self.names.len()).chain(self.counts.keys().map(|&(_, answer)| answer)).collect();
        let row = |first, cell: &dyn Fn(usize) -> String| -> Vec<_> {
            [first].into_iter().chain(answers.iter().map(|&answer| cell(answer))).collect()
        };
        let rows = truths
            .iter()
            .map(|&truth| row(self.name(truth), &|answer| self.count(truth, answer).to_string()));
        table([row(String::new(), &|answer| self.name(answer))].into_iter().chain(rows))
    }

    fn mistakes(&self) -> String {
        let is_wrong = |&(&(truth, answer), _): &(&(usize, usize), _)| {
            truth != answer || truth == self.names.len()
        };
        let mut mistakes: Vec<_> = self.counts.iter().filter(is_wrong).collect();
        mistakes.sort_by_key(|&(_, count)| Reverse(count));
        let rows = mistakes.iter().take(MOST_SHOWN).map(|&(&(truth, answer), count)| {
            [self.name(truth), self.name(answer), count.to_string()]
        });
        table([["label", "answer", "sequences"].map(String::from)].into_iter().chain(rows))
    }
}
