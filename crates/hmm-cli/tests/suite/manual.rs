//! The commands in the README and the manual run as they are written.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::{Desk, PROGRAM, repository};

/// The blocks of one language in a page.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(Into::into)
        .collect()
}

#[test]
fn the_commands_of_the_manual_run() {
    let folder = Path::new(PROGRAM).parent().unwrap().display();
    let mut count = 0;
    for page in ["README.md", "docs/cli.md"] {
        let desk = Desk::new().with_all("examples/data", "examples/data");
        let script = blocks(page, "sh").concat().replace("\\\n", "");
        for line in
            script.lines().filter(|line| line.starts_with("hmmkit ") || line.contains("| hmmkit "))
        {
            let mut shell = Command::new("sh");
            shell
                .args(["-c", line])
                .current_dir(&desk.0)
                .env("PATH", format!("{folder}:{}", env::var("PATH").unwrap()));
            let output = shell.output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            count += 1;
        }
    }
    assert!(count >= 10);
}

#[test]
fn the_model_files_of_the_manual_load() {
    let files = blocks("docs/model-format.md", "json");
    assert!(files.len() >= 2);
    for file in files {
        assert!(
            Desk::new()
                .with("model.json", file)
                .run("show model.json")
                .text
                .contains("Transitions")
        );
    }
}
