//! The cases with exact answers.

use std::fs;

use crate::{Desk, assert_near, repository};

#[test]
fn every_command_gives_the_exact_answers() {
    let folders = fs::read_dir(repository().join("tests/reference")).unwrap().map(Result::unwrap);
    let cases: Vec<_> =
        folders.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name()).collect();
    assert!(cases.len() >= 8);
    for case in cases {
        let desk = Desk::new().with_all(&format!("tests/reference/{}", case.display()), ".");
        let (model, expected) = (desk.json("model.json"), desk.json("expected.json"));
        let name =
            |state: usize| model["states"][state].as_str().map_or(state.to_string(), Into::into);
        let names: Vec<_> = (0..model["emissions"].as_array().unwrap().len()).map(name).collect();

        for (precision, tolerance) in [("f64", 1e-10), ("f32", 1e-5)] {
            let score = desk.run(&format!("score model.json data.csv --precision {precision}"));
            assert_eq!(score.header(), "id,frames,log_likelihood");
            assert_near(
                &score.numbers("log_likelihood"),
                &[expected["log_likelihood"].as_f64().unwrap()],
                tolerance,
            );
        }

        let path: Vec<usize> = serde_json::from_value(expected["viterbi_path"].clone()).unwrap();
        let decoded = desk.run("decode model.json data.csv");
        assert_eq!(decoded.header(), "id,frame,state");
        assert_eq!(decoded.column("state"), path.into_iter().map(name).collect::<Vec<_>>());

        for (command, field) in [("filter", "filtered"), ("smooth", "smoothed")] {
            let rows: Vec<Vec<f64>> = serde_json::from_value(expected[field].clone()).unwrap();
            let found = desk.run(&format!("{command} model.json data.csv"));
            assert_eq!(found.header(), format!("id,frame,{}", names.join(",")));
            for (state, name) in names.iter().enumerate() {
                assert_near(
                    &found.numbers(name),
                    &rows.iter().map(|row| row[state]).collect::<Vec<_>>(),
                    1e-8,
                );
            }
        }
    }
}
