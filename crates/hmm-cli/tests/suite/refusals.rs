//! Bad input gets a message with the cause, the place and the value, and nothing is lost.

use crate::{Desk, LEVELS};

const DATA: &str = "x\n0.1\n9.5\n0.3\n10.2\n";

#[test]
fn a_bad_value_is_traced_to_its_line() {
    let desk = Desk::new()
        .with("word.csv", "x\n1\n2\nlots\n")
        .with("counts.csv", "id,eggs,chicks\na,1,0\nb,4,1\n\nb,2,2.5\n")
        .with("edge.csv", "toss\nH\nE\n");
    desk.refuse(
        "score levels.json word.csv",
        "word.csv, line 4, column x: \"lots\" is not a number\nhint:",
    );
    desk.refuse(
        "fit counts.csv --states 1 --family poisson -o model.json",
        "counts.csv, line 5, id b, frame 1 (eggs = 2.0, chicks = 2.5): in column chicks, 2.5 is not a count",
    );
    for command in ["decode", "filter", "smooth"] {
        let report =
            desk.finish(&format!("{command} coins.json edge.csv --class fair"), false).report;
        assert!(report.contains("edge.csv, line 3, frame 1"), "{report}");
    }
    assert_eq!(
        desk.run("score coins.json edge.csv --class fair").column("log_likelihood"),
        ["-inf"]
    );
}

#[test]
fn a_bad_model_is_traced_to_its_field() {
    let desk = Desk::new().with("data.csv", DATA).with("bad.json", LEVELS.replace("0.7", "0.5"));
    desk.refuse("score bad.json data.csv", "bad.json: transitions[1]: it sums to 0.8");
    desk.refuse("score data.csv levels.json", "data.csv: this is not a model file");
    desk.refuse("classify levels.json data.csv", "levels.json is a single model");
    desk.refuse("score levels.json absent.csv", "absent.csv: ");
}

#[test]
fn no_input_and_no_old_model_is_lost() {
    let desk = Desk::new().with("a.csv", DATA).with("b.csv", DATA).with("bad.csv", "x\n1\n2\n?\n");
    desk.refuse("fit a.csv --states 1 -o ./a.csv", "is an input");
    desk.refuse("fit --states 1 -o a.csv b.csv", "a.csv looks like data");
    desk.refuse("fit --states 1 -o a.csv absent.gz", "a.csv looks like data");
    desk.refuse("plot levels.json a.csv -o coins.json", "coins.json looks like data");
    desk.refuse("fit a.csv --init levels.json -o levels.json", "is an input");
    desk.refuse("plot levels.json a.csv -o levels.json", "is an input");
    desk.refuse("fit bad.csv --states 1 -o levels.json", "line 4");
    assert_eq!([desk.read("a.csv"), desk.read("levels.json")], [DATA, LEVELS]);
    assert_eq!(std::fs::read_dir(&desk.0).unwrap().count(), 5);
}

#[test]
fn an_output_that_cannot_be_written_fails_before_the_data_is_read() {
    Desk::new().refuse("fit absent.csv --states 2 -o nowhere/model.json", "nowhere/model.json: ");
}

#[test]
fn hostile_sizes_and_clashing_options_are_refused() {
    let desk = Desk::new().with("data.csv", DATA).with("some.csv", "id,label,x\na,up,1\nb,,2\n");
    let cases = [
        ("--states 1000000000", "from 1 to 10000"),
        ("--states 0", "from 1 to 10000"),
        ("--states 10000", "10000 states need at least as many frames, but there are 4"),
        ("--states 2 --components 10000", "20000 components"),
        ("--states 2 --restarts 1000000000", "the number of starts is 1000000000"),
        ("--states 2 --threads 1000000", "from 1 to 1024"),
        ("--states 2 --family poisson --covariance diag", "--covariance applies only"),
        ("--states 2 --family normal,gamma", "must be 2, but is 1"),
        ("--states 3 --init levels.json", "has 2 states, but --states is 3"),
        (
            "--init levels.json --family gamma",
            "has the family normal, but the options ask for gamma",
        ),
        ("--init levels.json --components 2", "ask for mixture(normal, normal)"),
        ("--init levels.json --topology left-right", "it has a move backwards"),
    ];
    for (options, expected) in cases {
        desk.refuse(&format!("fit data.csv -o model.json {options}"), expected);
    }
    let row = "1,".repeat(9999) + "2\n";
    let desk = desk.with("wide.csv", row.repeat(3));
    desk.refuse(
        "fit wide.csv --states 2 -o model.json",
        "10000 columns cannot be learnt from 3 frames",
    );
    desk.refuse("fit some.csv --states 1 -o model.json", "\"b\" has no label");
    desk.refuse("select data.csv --states 1-1000000000", "from 1 to 10000");
    desk.refuse("sample levels.json --frames 1000000000000", "must be from 1 to 100000000");
}
