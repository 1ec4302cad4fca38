//! `fit` and `select`.

use serde_json::{Value, json};

use crate::{Desk, assert_near};

fn drawn() -> Desk {
    let desk = Desk::new();
    let sample = desk.run("sample levels.json --frames 500 --sequences 2").text;
    desk.with("drawn.csv", sample)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn a_fit_recovers_the_model_on_any_number_of_threads() {
    let desk = drawn();
    let report = desk.run("fit drawn.csv --states 2 -o one.json --threads 1").report;
    desk.run("fit drawn.csv --states 2 -o three.json --threads 3");
    assert_eq!(desk.read("one.json"), desk.read("three.json"));
    let model = desk.json("one.json");
    assert_eq!(model["columns"], json!(["x"]));
    let found = [
        &model["emissions"][1]["mean"][0],
        &model["transitions"][0][0],
        &model["transitions"][1][1],
    ];
    assert_near(&found.map(number), &[10.0, 0.9, 0.7], 0.06);

    let total: f64 = desk.run("score one.json drawn.csv").numbers("log_likelihood").iter().sum();
    assert!(report.contains(&format!("log-likelihood {total:.4}")) && report.contains("converged"));
}

#[test]
fn each_column_may_have_a_family_of_its_own() {
    let desk = Desk::new().with("data.csv", "count,sky,wait\n1,sun,0.5\n6,rain,1\n2,sun,4.5\n");
    desk.run("fit data.csv --states 1 --family poisson,categorical,exponential -o model.json");
    let parts = &desk.json("model.json")["emissions"][0]["parts"];
    assert_eq!(parts[1]["symbols"], json!(["rain", "sun"]));
    let found = [&parts[0]["rate"], &parts[1]["probabilities"][1], &parts[2]["rate"]];
    assert_near(&found.map(number), &[3.0, 2.0 / 3.0, 0.5], 1e-3);
}

#[test]
fn the_options_shape_the_model() {
    let desk = drawn();
    let fit = |options: &str| {
        desk.run(&format!(
            "fit drawn.csv --states 2 --restarts 2 --max-iter 3 -o model.json {options}"
        ));
        desk.json("model.json")
    };
    for (covariance, family) in [("diag", "diagonal-gaussian"), ("spherical", "spherical-gaussian")]
    {
        assert_eq!(fit(&format!("--covariance {covariance}"))["emissions"][0]["family"], family);
    }
    let tied = fit("--covariance tied --precision f32");
    assert_eq!(tied["emissions"][0]["covariance"], tied["emissions"][1]["covariance"]);
    assert_eq!(fit("--components 3")["emissions"][0]["components"].as_array().unwrap().len(), 3);
    assert_eq!(fit("--topology left-right")["transitions"][1], json!([0.0, 1.0]));
}

#[test]
fn a_start_keeps_its_names() {
    let desk = drawn();
    let report = desk.run("fit drawn.csv --init levels.json --max-iter 1 -o model.json").report;
    assert!(report.contains("reached the iteration limit"), "{report}");
    let model = desk.json("model.json");
    assert_eq!(model["states"], json!(["low", "high"]));

    // The levels are so far apart that one step gives each the mean of its own values.
    let values = desk.run("sample levels.json --frames 500 --sequences 2").numbers("x");
    let high: Vec<_> = values.into_iter().filter(|&x| x > 5.0).collect();
    assert_near(
        &[number(&model["emissions"][1]["mean"])],
        &[high.iter().sum::<f64>() / high.len() as f64],
        1e-6,
    );
}

#[test]
fn labels_give_a_classifier_that_knows_the_speakers() {
    let desk = Desk::new().with_all("examples/data", ".");
    desk.run("fit japanese-vowels-train.csv --states 3 --topology left-right -o speakers.json");
    let answers = desk.run("classify speakers.json japanese-vowels-test.csv");
    let pairs = answers.column("predicted").into_iter().zip(answers.column("label"));
    let right = pairs.filter(|(answer, label)| answer == label).count();
    assert!(right >= 359 && answers.report.contains(&format!("({right} of 370)")));

    desk.run("fit japanese-vowels-train.csv --states 1 --no-labels -o pooled.json");
    assert!(desk.json("pooled.json")["classes"].is_null());
}

#[test]
fn selection_finds_the_number_of_states() {
    let desk = drawn();
    let table = desk.run("select drawn.csv --states 1-2,3 --restarts 3 --max-iter 30 -o best.json");
    assert_eq!(table.column("best"), ["false", "true", "false"]);
    assert_eq!(table.numbers("free_parameters"), [2.0, 7.0, 14.0]);
    assert_near(
        &table.numbers("bic")[..1],
        &[2.0 * 1000_f64.ln() - 2.0 * table.numbers("log_likelihood")[0]],
        1e-12,
    );
    assert_eq!(desk.json("best.json")["initial"].as_array().unwrap().len(), 2);

    let held_out = desk.run("select drawn.csv --states 1,2 --folds 2").numbers("cross_validated");
    assert!(held_out[1] < held_out[0]);
}

#[test]
fn a_climate_record_fits_without_its_gaps() {
    let desk = Desk::new().with_all("crates/hmm-io/tests/files", ".");
    desk.run("fit climate.txt --columns High,Low --missing -99,M --states 1 --covariance diag -o model.json");
    let model = desk.json("model.json");
    assert_eq!(model["columns"], json!(["High", "Low"]));
    let mean = &model["emissions"][0]["mean"];
    assert_near(&[&mean[0], &mean[1]].map(number), &[69.25, 47.1], 1e-6);
}

#[test]
fn options_that_agree_with_the_first_model_are_taken() {
    let desk = Desk::new().with("rows.csv", "id,x\n1,0.1\n2,9.5\n3,0.3\n4,10.2\n");
    desk.refuse("fit rows.csv --init levels.json -o model.json", "every sequence has one frame");
    desk.run("fit rows.csv --no-id --init levels.json --states 2 --family gaussian --topology ergodic -o model.json");
    assert_near(
        &[desk.json("model.json")["emissions"][1]["mean"].as_f64().unwrap()],
        &[9.85],
        1e-9,
    );
}
