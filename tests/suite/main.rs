//! Tests of the public API, in one program so that they link once.

mod bad_input;
mod batch;
mod chain;
mod combinators;
mod contract;
mod described;
mod families;
mod long;
mod oracle;
mod properties;
mod random;
mod reference;
mod training;
