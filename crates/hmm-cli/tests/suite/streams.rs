//! Pipes, and sequences that are never whole in memory.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::Desk;

fn start(desk: &Desk, line: &str) -> Child {
    desk.command(line)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = Desk::new();
    let mut child = start(&desk, "sample levels.json --frames 1000 --sequences 1000000000");
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "id,frame,state,x");
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
