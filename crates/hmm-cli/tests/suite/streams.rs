//! Pipes, and sequences that are never whole in memory.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::{Desk, assert_near};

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

#[test]
fn a_filter_answers_each_line_before_the_next_is_written() {
    let desk = Desk::new();
    for (header, end) in [("", "\n"), ("x\r\n", "\r\n")] {
        let mut child = start(&desk, "filter levels.json -");
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().skip(1).try_for_each(|line| sender.send(line.unwrap()))
        });
        // Only a program that waits for more input would take this long.
        let answer = || lines.recv_timeout(Duration::from_secs(60)).unwrap();
        let low = |line: String| line.split(',').nth(2).unwrap().parse().unwrap();

        input.write_all(header.as_bytes()).unwrap();
        for (value, expected) in [("5", 0.5), ("NA", 0.6), ("0", 1.0), ("5", 0.9)] {
            input.write_all(format!("{value}{end}").as_bytes()).unwrap();
            assert_near(&[low(answer())], &[expected], 1e-12);
        }
        input.write_all(b"oops\n").unwrap();
        assert!(!child.wait().unwrap().success());
    }
}

#[test]
fn a_sequence_in_parts_scores_as_a_whole() {
    let long = "HHT".repeat(400_000);
    let desk = Desk::new().with("tosses.fa", format!(">a\nH\n>b\n{long}\n>c\nE{long}\n>d\nT\n"));
    let expected = [0.9_f64.ln(), 400_000.0 * 0.081_f64.ln(), f64::NEG_INFINITY, 0.1_f64.ln()];
    let scores = desk.run("score coins.json tosses.fa --class bent");
    assert_eq!(scores.numbers("frames"), [1.0, 1_200_000.0, 1_200_001.0, 1.0]);
    assert_near(&scores.numbers("log_likelihood"), &expected, 1e-10);
    let answers = desk.run("classify coins.json tosses.fa");
    assert_eq!(answers.column("predicted"), ["fair", "fair", "", "fair"]);
    assert_near(&answers.numbers("log_likelihood_bent"), &expected, 1e-10);
}

#[test]
fn a_redirected_file_is_read_as_a_file() {
    // Only the second row shows the decimal mark of the first.
    let desk = Desk::new().with("data.tsv", "x\ty\n5,000\t1\n0,5\t2\n");
    let file = std::fs::File::open(desk.path("data.tsv")).unwrap();
    let output = desk.command("filter levels.json -").stdin(file).output().unwrap();
    let by_name = desk.run("filter levels.json data.tsv").text;
    assert_eq!(String::from_utf8(output.stdout).unwrap(), by_name.replace("data.tsv", "stdin"));
}

#[test]
fn a_filter_answers_the_lines_before_a_bad_one() {
    let desk = Desk::new();
    let mut child = start(&desk, "filter levels.json -");
    child.stdin.take().unwrap().write_all(b"x\n1\n2\n3\nbad\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(!output.status.success());
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().count(), 1 + 3);
}

#[test]
fn rows_that_are_too_many_to_hold_are_smoothed_in_order() {
    // Each state is absorbing and the last frame rules out all but the widest, so all rows agree.
    let states = 300;
    let row = |state| (0..states).map(|to| u8::from(to == state)).collect::<Vec<_>>();
    let normal = |state| json!({"family": "normal", "mean": 0, "sd": if state + 1 == states { 1.0 } else { 0.999 }});
    let (rows, normals): (Vec<_>, Vec<_>) = (0..states).map(|k| (row(k), normal(k))).unzip();
    let model =
        json!({"format": "hmmkit", "version": 1, "transitions": rows, "emissions": normals});
    let frames = "0\n".repeat(30_000) + "1000\n";
    let desk = Desk::new().with("many.json", model.to_string()).with("x.csv", frames);

    let mut child = start(&desk, "smooth many.json x.csv");
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for (frame, line) in lines.skip(1).take(3).enumerate() {
        let cells = line.as_ref().unwrap().split(',').skip(1).map(|cell| cell.parse().unwrap());
        let expected = [frame as f64].into_iter().chain(row(states - 1).into_iter().map(f64::from));
        assert_near(&cells.collect::<Vec<_>>(), &expected.collect::<Vec<_>>(), 1e-12);
    }
    assert!(child.wait().unwrap().success());
}
