//! Which columns make a frame.

use hmm_io::ModelFile;
use hmm_io::data::{Options, Reader, Symbols};
use hmmkit::emission::*;
use hmmkit::{Chain, Hmm};

use super::{check, file, names, plain, read};

fn model(emission: Boxed) -> ModelFile {
    Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [emission]).unwrap().into()
}

/// A column of this name and these values, beside a measurement.
fn beside(name: &str, values: &str) -> Result<Vec<String>, String> {
    let rows = values
        .split(' ')
        .zip([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8])
        .map(|(value, x)| format!("{value},{x}\n"));
    read(&plain(), format!("{name},x\n{}", rows.collect::<String>()))
        .map(|(_, summary)| summary.columns)
}

#[test]
fn a_date_or_a_counter_never_becomes_a_feature() {
    for (name, values) in
        [("Year", "1990 1990 1991"), ("t", "0 0.1 0.2 0.3 0.4 0.5"), ("when", "1/2/03 2/2/03")]
    {
        assert_eq!(beside(name, values).unwrap(), ["x"]);
    }
    let doubtful = [
        ("Jahr", "1990 1991 1992 1993 1994 1995"),
        ("stamp", "101 107 108 120 131 133 150"),
        ("subject_id", "4 4 4 2"),
        ("subjectID", "4 4 4 2"),
        ("animal", "101 101 101 102 102 102"),
        ("pos", "0 1 2 0 1 2 0 1 2 0 1 2"),
        ("clock", "0.1 1.2 1.9 3.3 4.1 4.8 6.2 7.1 7.7 9.4 9.9 11.3"),
        ("time", "310 280 455"),
        ("price", "$5 $7.50"),
    ];
    for (name, values) in doubtful {
        let error = beside(name, values).unwrap_err();
        assert!(
            error.starts_with(&format!("FILE, column {name}:"))
                && error.contains("may not be a measurement")
        );
    }
    for (name, values) in [("step", "0.4 2.5 0.1 0.7"), ("count", "0 0 1 0 3 2 2")] {
        assert_eq!(beside(name, values).unwrap(), [name, "x"]);
    }
}

#[test]
fn a_model_finds_its_columns_by_name() {
    let named =
        model(Gaussian::standard(2).unwrap().boxed()).with_columns(["high", "low"]).unwrap();
    check(
        &Reader::for_model(Options::default(), &named).unwrap(),
        &[
            ("LOW,other,High\n1,9,2\n", "2 1"),
            ("rows,2\nhigh,low\n1,2\n", "1 2"),
            ("1,2\n", "1 2"),
            ("1,2,3\n", "FILE: the number of columns must be 2, but is 3"),
            ("high,lo\n1,2\n", "FILE: there is no column \"low\"; the columns are high, lo"),
            ("high,low,low\n1,2,3\n", "FILE: columns 2 and 3 are both named \"low\""),
        ],
    );
    let chosen = |list| {
        Reader::for_model(Options { columns: Some(names(list)), ..Options::default() }, &named)
            .unwrap()
    };
    check(&chosen("low,high"), &[("high,low\n1,2\n", "1 2")]);
    check(&chosen("max,min"), &[("min,max\n1,2\n", "2 1")]);
    check(
        &chosen("low,hi"),
        &[("low,hi\n1,2\n", "FILE, column low: it would stand in for \"high\"")],
    );
    check(&chosen("3,1"), &[("1,2,3\n", "3 1")]);
    check(&chosen("a,A"), &[("a,b\n1,2\n", "FILE, column a: it is chosen twice")]);
}

#[test]
fn later_files_are_matched_to_the_first() {
    let files = [file("id,x,y\n1,1,2\n"), file("Y;X;id\n4,5;3;1\n6;5;2\n")];
    let (batch, _) = plain().read_all(&files).unwrap();
    assert_eq!(batch.values(), [1.0, 2.0, 3.0, 4.5, 5.0, 6.0]);
    let ids: Vec<_> = batch.spans().iter().map(|span| span.id.clone()).collect();
    assert_eq!(ids, ["1", &format!("{}:1", files[1].path().display()), "2"]);
}

#[test]
fn symbols_from_the_data_are_sorted() {
    let reader = Reader::with_symbols(Options::default(), Symbols::All);
    check(
        &reader,
        &[
            ("sky\nsun\nrain\nNA\nsun\n", "1, 0, NaN, 1"),
            ("sun\nrain\nsun\n", "1, 0, 1"),
            ("Diary\n\nsky\nsun\nrain\n", "1, 0"),
            ("roll\n10\n9\n10.0\n", "1, 0, 1"),
            ("salt\nNa\nCl\n", "1, 0"),
        ],
    );
    let mixed = Reader::with_symbols(Options::default(), Symbols::Each(vec![false, true]));
    let (batch, summary) = read(&mixed, "x,sky\n0.5,sun\n2,rain\n").unwrap();
    assert_eq!(batch.values(), [0.5, 1.0, 2.0, 0.0]);
    assert_eq!(summary.alphabets, [None, Some(names("rain,sun"))]);
}

#[test]
fn a_model_numbers_the_symbols() {
    let sky =
        model(Categorical::uniform(2).unwrap().with_symbols(["sun", "rain"]).unwrap().boxed());
    check(
        &Reader::for_model(Options::default(), &sky).unwrap(),
        &[
            ("sky\nrain\nSUN\n", "1, 0"),
            ("rain\nsun\n", "1, 0"),
            ("sky\n'rain\n", "1"),
            ("Rain\nsun\nsun\n", "1, 0, 0"),
            (
                "sky\nrain\nsnow\n",
                "FILE, line 3, column sky: \"snow\" is not one of the model's symbols: sun, rain",
            ),
        ],
    );
}

#[test]
fn a_batch_lists_its_sequences_and_their_labels() {
    let (batch, _) = plain().read(file("id,label,x\na,up,1.5\na,up,2\nb,7,3\n")).unwrap();
    assert_eq!(batch.len(), 2);
    assert_eq!(batch.iter().map(|frames| frames.len()).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(batch.labels().unwrap(), ["up".into(), hmm_io::Label::Integer(7)]);

    let (batch, _) = plain().read(file("id,label,x\na,up,1.5\nb,,3\n")).unwrap();
    assert!(batch.labels().unwrap_err().to_string().contains("sequence \"b\" has no label"));
}
