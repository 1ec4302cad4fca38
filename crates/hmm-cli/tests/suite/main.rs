//! The real program, run as users run it.

mod answers;
#[cfg(unix)]
mod manual;
mod plots;
mod reference;
mod refusals;
mod streams;
mod training;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_hmmkit");

/// Two levels, ten standard deviations apart.
const LEVELS: &str = r#"{"format": "hmmkit", "version": 1, "columns": ["x"], "states": ["low", "high"],
    "transitions": [[0.9, 0.1], [0.3, 0.7]],
    "emissions": [{"family": "normal", "mean": 0, "sd": 1}, {"family": "normal", "mean": 10, "sd": 1}]}"#;

/// Two coins, neither of which lands on its edge.
const COINS: &str = r#"{"format": "hmmkit", "version": 1, "classes": [
    {"label": "fair", "prior": 0.75, "model": {"transitions": [[1]], "emissions":
        [{"family": "categorical", "symbols": ["H", "T", "E"], "probabilities": [0.5, 0.5, 0]}]}},
    {"label": "bent", "prior": 0.25, "model": {"transitions": [[1]], "emissions":
        [{"family": "categorical", "symbols": ["H", "T", "E"], "probabilities": [0.9, 0.1, 0]}]}}]}"#;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A folder to work in. It starts with `levels.json` and `coins.json`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap()).with("levels.json", LEVELS).with("coins.json", COINS)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// With a copy of each file in a folder of the repository.
    fn with_all(self, folder: &str, into: &str) -> Self {
        fs::create_dir_all(self.path(into)).unwrap();
        for file in fs::read_dir(repository().join(folder)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), self.path(into).join(file.file_name())).unwrap();
        }
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(line.split_whitespace()).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn finish(&self, line: &str, succeeds: bool) -> Output {
        let output = self.command(line).output().unwrap();
        let [text, report] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            output.status.success() == succeeds && !report.contains("panicked"),
            "{line}: {report}"
        );
        Output { text, report }
    }

    #[track_caller]
    fn run(&self, line: &str) -> Output {
        self.finish(line, true)
    }

    /// The command must fail with this in its message, and print no result.
    #[track_caller]
    fn refuse(&self, line: &str, expected: &str) {
        let Output { text, report } = self.finish(line, false);
        assert!(text.is_empty() && report.contains(expected), "{line}: {text}{report}");
    }
}

struct Output {
    text: String,
    report: String,
}

impl Output {
    fn header(&self) -> &str {
        self.text.lines().next().unwrap()
    }

    fn column(&self, name: &str) -> Vec<String> {
        let index = self.header().split(',').position(|title| title == name).expect(name);
        let rows = csv::Reader::from_reader(self.text.as_bytes()).into_records();
        rows.map(|row| row.unwrap()[index].into()).collect()
    }

    fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near =
        |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance * b.abs().clamp(1.0, f64::MAX);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_near),
        "{found:?} is not {expected:?}"
    );
}
