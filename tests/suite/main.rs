//! Tests of the public API, in one program so that they link once.

mod bad_input;
mod batch;
mod chain;
mod combinators;
mod conformance;
mod contract;
mod control;
mod described;
mod ending;
mod families;
mod hostile;
mod long;
mod missing;
mod oracle;
mod properties;
mod questions;
mod random;
mod reference;
mod selection;
mod starts;
mod streams;
mod structs;
mod training;
