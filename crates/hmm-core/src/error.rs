//! What can go wrong. Each error names the cause, the place and the value.

use std::fmt;

/// The result of a call that can fail. Files have an error of their own, `io::Error`; a program that
/// meets both can return `Box<dyn std::error::Error>`.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where in the data an error arose. Everything counts from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The model, if the call took several.
    pub model: Option<usize>,
    /// The sequence, if the call took several.
    pub sequence: Option<usize>,
    /// The frame of that sequence.
    pub frame: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(model) = self.model {
            write!(f, "model {model}, ")?;
        }
        if let Some(sequence) = self.sequence {
            write!(f, "sequence {sequence}, ")?;
        }
        write!(f, "frame {}", self.frame)
    }
}

/// A sequence has probability zero, so it has no best path and no state probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{at}: no state that the model can be in here can emit this frame{}",
    if *must_end { " and then end" } else { "" }
)]
#[non_exhaustive]
pub struct Impossible {
    /// The first frame that no path explains.
    pub at: Place,
    /// Whether that is the last frame, and the chain has end probabilities.
    pub must_end: bool,
}

/// Anything that hmmkit refuses.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter or a setting is out of its range.
    #[error("{name} is {value:?}, but must be {expected}")]
    InvalidParameter {
        /// The parameter, with its index, such as `transitions[1][0]`.
        name: String,
        /// What it was.
        value: f64,
        /// Its range, in words.
        expected: &'static str,
    },

    /// Probabilities are more than 2% away from summing to one.
    #[error("{name} sums to {sum:?}, but must sum to 1")]
    BadSum {
        /// The list, such as `transitions[1]`.
        name: String,
        /// Its sum.
        sum: f64,
    },

    /// A list has the wrong number of entries.
    #[error("{name} has {found} entries, but needs {expected}")]
    WrongLength {
        /// The list.
        name: String,
        /// The number that the other arguments imply.
        expected: usize,
        /// The number that it has.
        found: usize,
    },

    /// A count is zero, or past one of the limits of the library.
    #[error("the number of {name} is {found}, but must be from 1 to {limit}")]
    InvalidCount {
        /// What was counted.
        name: &'static str,
        /// The count.
        found: usize,
        /// The limit.
        limit: usize,
    },

    /// There is nothing to work with.
    #[error("there are no {0}")]
    Empty(&'static str),

    /// A matrix differs from its transpose by more than rounding.
    #[error(
        "{name} is not symmetric: [{row}][{column}] is {value:?}, but [{column}][{row}] is {mirrored:?}"
    )]
    NotSymmetric {
        /// The matrix.
        name: &'static str,
        /// The row of the entry.
        row: usize,
        /// The column of the entry.
        column: usize,
        /// The entry.
        value: f64,
        /// The entry across the diagonal.
        mirrored: f64,
    },

    /// A covariance matrix is singular, to rounding, or has a negative eigenvalue.
    #[error(
        "{name} is not positive definite: given the columns before it, column {column} has a variance of {variance:?}"
    )]
    NotPositiveDefinite {
        /// The matrix.
        name: &'static str,
        /// The first column at which the Cholesky factorisation fails.
        column: usize,
        /// The variance that is left for it.
        variance: f64,
    },

    /// A chain has several closed classes of states, and so many stationary distributions.
    #[error(
        "the stationary distribution is not unique: states {first} and {second} lead to no common state"
    )]
    NoUniqueStationary {
        /// A state of one closed class.
        first: usize,
        /// A state that cannot reach it.
        second: usize,
    },

    /// Emissions or models that must share their data expect different numbers of columns.
    #[error("{name} {index} observes {found} columns, but an earlier one observes {expected}")]
    MixedWidths {
        /// `"state"`, `"model"` or `"component"`.
        name: &'static str,
        /// Which one.
        index: usize,
        /// The width of the earlier ones.
        expected: usize,
        /// Its width.
        found: usize,
    },

    /// Two classes of a classifier have the same label.
    #[error("classes {first} and {second} have the same label")]
    RepeatedLabel {
        /// The earlier class.
        first: usize,
        /// The later class.
        second: usize,
    },

    /// A flat buffer does not divide into frames.
    #[error("{values} values do not make whole frames of {width} columns")]
    PartialFrame {
        /// The length of the buffer.
        values: usize,
        /// The width of a frame.
        width: usize,
    },

    /// A frame has the wrong number of columns.
    #[error("{at}: found {found} columns, but expected {expected}{}", nesting_hint(at, *found, *expected))]
    WrongWidth {
        /// The frame.
        at: Place,
        /// The width of the model or, if it has none, of the first frame.
        expected: usize,
        /// The width of the frame.
        found: usize,
    },

    /// An observation is `inf` or `-inf`.
    #[error("{at}: column {column} is {value}; write a missing value as NaN")]
    InfiniteObservation {
        /// The frame.
        at: Place,
        /// The column.
        column: usize,
        /// The value.
        value: f64,
    },

    /// An emission returned NaN or `+inf`.
    #[error("{at}: the log-density of state {state} is {value}")]
    InvalidLogDensity {
        /// The frame.
        at: Place,
        /// The state.
        state: usize,
        /// What it returned.
        value: f64,
    },

    /// Every state rejects a frame that is not even the right kind of value, such as a count of 2.5.
    #[error("{at}: {reason}")]
    Malformed {
        /// The frame.
        at: Place,
        /// What is wrong, with the value.
        reason: String,
    },

    /// A frame is possible, but `f32` cannot tell: its log-density overflows, or it is a count
    /// above 2²⁴.
    #[error(
        "{at}: this frame, with a log-density of {log_density:?} in state {state}, is beyond the range of f32; pass the data as f64"
    )]
    BeyondSinglePrecision {
        /// The frame.
        at: Place,
        /// A state that can emit it.
        state: usize,
        /// Its log-density there.
        log_density: f64,
    },

    /// A sequence has probability zero, and the call needs its states.
    #[error(transparent)]
    Impossible(#[from] Impossible),

    /// An emission was asked for a sample that it cannot draw.
    #[error("cannot sample from {0}")]
    CannotSample(&'static str),

    /// A part of a product over rows does not say how many columns it takes.
    #[error(
        "part {0} does not state its width; give it one with `Emission::width` or `Boxed::with_width`"
    )]
    UnknownWidth(usize),

    /// Two symbols of an alphabet have the same name.
    #[error("the symbol {0:?} comes twice")]
    RepeatedSymbol(String),

    /// A setting or a label names a state that the model does not have.
    #[error("{}there is no state {state}: the model has {states}", at.map_or(String::new(), |at| format!("{at}: ")))]
    NoSuchState {
        /// The frame, if it is a label.
        at: Option<Place>,
        /// The state.
        state: usize,
        /// The number of states.
        states: usize,
    },

    /// A constraint names a frame that the sequence does not have.
    #[error("{at}: there is no such frame, since the sequence has {frames}")]
    NoSuchFrame {
        /// The frame.
        at: Place,
        /// The length of the sequence.
        frames: usize,
    },

    /// Arguments that are each valid do not go together.
    #[error("{0}")]
    Conflict(&'static str),

    /// The progress callback cancelled a call that has no report to say so in.
    #[error("training was cancelled")]
    Cancelled,

    /// The M-step of a state gave parameters that are not valid.
    #[error("cannot update state {state}: {cause}")]
    Update {
        /// The state.
        state: usize,
        /// What its emission reported.
        cause: Box<Error>,
    },
}

/// One level of nesting too few or too many shows as a wrong width at the very first frame.
fn nesting_hint(at: &Place, found: usize, expected: usize) -> &'static str {
    match (at.sequence, at.frame, found, expected) {
        (Some(0), 0, 1, _) => "; if these are the rows of one sequence, wrap it in a list",
        (None, 0, 2.., 1) => "; if these are several sequences, this call takes only one",
        _ => "",
    }
}

impl Error {
    /// Counts the frame of a chunk from the start of its stream, which is `frames` earlier.
    pub(crate) fn after(mut self, frames: usize) -> Self {
        if let Self::WrongWidth { at, .. }
        | Self::InfiniteObservation { at, .. }
        | Self::InvalidLogDensity { at, .. }
        | Self::Malformed { at, .. }
        | Self::BeyondSinglePrecision { at, .. }
        | Self::NoSuchState { at: Some(at), .. }
        | Self::Impossible(Impossible { at, .. }) = &mut self
        {
            at.frame += frames;
        }
        self
    }

    /// Says which of several models the error arose in, if it concerns one.
    #[doc(hidden)]
    pub fn in_model(mut self, model: usize) -> Self {
        if let Self::InvalidLogDensity { at, .. }
        | Self::Malformed { at, .. }
        | Self::BeyondSinglePrecision { at, .. }
        | Self::Impossible(Impossible { at, .. }) = &mut self
        {
            at.model = Some(model);
        }
        self
    }
}
