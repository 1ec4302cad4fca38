//! Files go in and out as their authors meant them.

#[cfg(feature = "data")]
mod data;
mod model_file;

use proptest::test_runner::{Config, RngSeed};

/// The same cases in every run. `PROPTEST_CASES` asks for more.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
