//! What the commands print, against answers worked by hand.

use hmm_core::Backend;
use hmm_io::ModelFile;
use hmm_io::data::{Options, Reader};

use crate::{Desk, LEVELS, assert_near};

const WEEK: &str = "date,x\nMon,0\nTue,0.5\nWed,10\nThu,NA\nFri,9\n";

#[test]
fn the_time_column_is_carried_through() {
    let desk = Desk::new().with("week.csv", WEEK);
    assert_eq!(
        desk.run("decode levels.json week.csv --segments --time date").text,
        "id,start,end,first_date,last_date,state\nweek.csv,0,2,Mon,Tue,low\nweek.csv,2,5,Wed,Fri,high\n"
    );
    for command in ["decode", "filter", "smooth"] {
        let output = desk.run(&format!("{command} levels.json week.csv --time date"));
        assert_eq!(output.column("date"), ["Mon", "Tue", "Wed", "Thu", "Fri"]);
        assert_eq!(output.numbers("frame"), [0.0, 1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn each_sequence_is_filtered_from_its_own_start() {
    let desk = Desk::new().with("two.csv", "id,x\na,1\na,5\nb,5\nb,1\nb,5\n");
    let desk = desk.with("a.csv", "x\n1\n5\n").with("b.csv", "x\n5\n1\n5\n");
    let high = |file: &str| desk.run(&format!("filter levels.json {file}")).numbers("high");
    assert_near(&high("two.csv"), &[high("a.csv"), high("b.csv")].concat(), 1e-12);
}

#[test]
fn the_report_says_what_was_read() {
    let desk = Desk::new().with("week.csv", WEEK);
    let report = desk.run("score levels.json week.csv").report;
    assert_eq!(
        report,
        "Read 1 sequence, 5 frames, 1 missing value\n  columns: x\n  left out: date\n"
    );
    assert_eq!(desk.run("score levels.json week.csv --quiet").report, "");
}

#[test]
fn a_classifier_follows_bayes_rule_and_counts_its_mistakes() {
    let tosses =
        "id,label,toss\na,fair,H\na,fair,T\nb,bent,H\nb,bent,H\nc,fair,E\nd,,T\ne,bent,H\n";
    let output = Desk::new().with("tosses.csv", tosses).run("classify coins.json tosses.csv");
    assert_eq!(
        output.header(),
        "id,predicted,probability,label,log_likelihood_fair,log_likelihood_bent"
    );
    assert_eq!(output.column("predicted"), ["fair", "bent", "", "fair", "fair"]);
    assert_near(&[output.column("probability")[1].parse().unwrap()], &[0.2025 / 0.39], 1e-12);
    assert_near(
        &output.numbers("log_likelihood_bent"),
        &[0.09, 0.81, 0.0, 0.1, 0.9].map(f64::ln),
        1e-12,
    );
    let words = output.report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("Accuracy 50.00% (2 of 4)"), "{words}");
    assert!(words.ends_with("fair bent (no class) fair 1 0 1 bent 1 1 0"), "{words}");
}

#[test]
fn one_class_serves_as_a_model() {
    let desk = Desk::new().with("tosses.fa", ">a\nHHT\n");
    let score = desk.run("score coins.json tosses.fa --class bent");
    assert_near(&score.numbers("log_likelihood"), &[0.081_f64.ln()], 1e-12);
    desk.refuse("score coins.json tosses.fa", "give --class one of fair, bent");
}

#[test]
fn no_text_becomes_a_formula() {
    let desk = Desk::new().with("data.csv", "id,x\n=1+1,0\n@SUM(A1),0\n-5,0\n\"a,b\",0\n");
    assert_eq!(
        desk.run("score levels.json data.csv").column("id"),
        ["'=1+1", "'@SUM(A1)", "-5", "a,b"]
    );
}

#[test]
fn a_sample_decodes_to_its_own_states() {
    let desk = Desk::new();
    let drawn = desk.run("sample levels.json --frames 400 --sequences 3 --seed 5");
    assert_eq!(drawn.header(), "id,frame,state,x");
    assert_ne!(drawn.text, desk.run("sample levels.json --frames 400 --sequences 3").text);
    let states = drawn.column("state");
    assert_near(
        &[states.iter().filter(|&state| state == "low").count() as f64 / 1200.0],
        &[0.75],
        0.06,
    );
    assert_eq!(
        desk.with("drawn.csv", drawn.text).run("decode levels.json drawn.csv").column("state"),
        states
    );

    let tosses = Desk::new().run("sample coins.json --class fair --frames 50").column("x1");
    assert!(tosses.iter().all(|toss| toss == "H" || toss == "T"));
}

#[test]
fn every_command_has_help_with_an_example() {
    let desk = Desk::new();
    let (help, script) = (desk.run("--help").text, desk.run("completions bash").text);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed
        .filter(|line| !line.starts_with("   "))
        .map_while(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.len() > 10);
    for command in commands.into_iter().filter(|&command| command != "help") {
        assert!(
            desk.run(&format!("{command} --help"))
                .text
                .split("Example")
                .nth(1)
                .unwrap()
                .contains(&format!("hmmkit {command} "))
        );
        assert!(script.contains(command));
    }
}

#[test]
fn the_best_paths_come_in_order() {
    // Both states emit 5 equally well, so the chain alone ranks the paths.
    let desk = Desk::new().with("data.csv", "x\n5\n5\n");
    let paths = desk.run("decode levels.json data.csv --best-paths 3");
    assert_eq!(paths.column("state"), ["low", "low", "high", "high", "high", "low"]);
    assert_eq!(paths.numbers("rank"), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    let emitted = -25.0 - std::f64::consts::TAU.ln();
    let expected = [0.45, 0.35, 0.15, 0.15].map(|chain: f64| chain.ln() + emitted);
    assert_near(
        &desk
            .run("decode levels.json data.csv --best-paths 3 --segments")
            .numbers("log_probability"),
        &expected,
        1e-12,
    );
}

#[test]
fn a_forecast_follows_the_chain() {
    let desk = Desk::new().with("data.csv", "id,x\na,10\na,0\nb,10\n");
    let forecast = desk.run("forecast levels.json data.csv --steps 2");
    assert_eq!(forecast.numbers("frame"), [2.0, 3.0, 1.0, 2.0]);
    assert_near(&forecast.numbers("low"), &[0.9, 0.84, 0.3, 0.48], 1e-12);

    let futures = desk.run("forecast levels.json data.csv --samples 2000");
    assert_eq!(futures.header(), "id,frame,sample,state,x");
    let means: Vec<_> =
        futures.numbers("x").chunks(2000).map(|draws| draws.iter().sum::<f64>() / 2000.0).collect();
    assert_near(&means, &[1.0, 7.0], 0.2);
}

#[test]
fn show_gives_the_stationary_distribution_and_the_dwell_times() {
    let words =
        Desk::new().run("show levels.json").text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.contains("initial stationary dwell time low 0.5 0.75 10 high 0.5 0.25 3.333"),
        "{words}"
    );
    assert!(words.ends_with("State high: normal mean 10 sd 1"), "{words}");
}

#[test]
fn end_probabilities_count_once_the_sequence_is_finished() {
    let ending = LEVELS.replace("[0.3, 0.7]]", "[0.3, 0.2]], \"end\": [0, 0.5]");
    let desk = Desk::new().with("ending.json", ending).with("data.csv", "x\n5\n");
    let expected = 0.25_f64.ln() - 12.5 - 0.5 * std::f64::consts::TAU.ln();
    assert_near(
        &desk.run("score ending.json data.csv").numbers("log_likelihood"),
        &[expected],
        1e-12,
    );
    assert_near(&desk.run("filter ending.json data.csv").numbers("high"), &[0.5], 1e-12);
    assert_near(&desk.run("smooth ending.json data.csv").numbers("high"), &[1.0], 1e-12);

    let drawn = desk.run("sample ending.json --frames 1000 --sequences 300").text;
    let desk = desk.with("drawn.csv", drawn);
    desk.run("fit drawn.csv --states 2 --with-end --restarts 3 -o fitted.json");
    let end: Vec<f64> = serde_json::from_value(desk.json("fitted.json")["end"].take()).unwrap();
    assert_near(&end, &[0.0, 0.5], 0.06);
}

#[test]
fn each_back_end_gives_the_bits_that_it_gives_in_rust() {
    let desk = Desk::new().with_all("examples/data", ".");
    let data = "japanese-vowels-test.csv";
    desk.run(&format!("fit {data} --states 2 --max-iter 1 --restarts 1 -o all.json"));
    let file = ModelFile::load(desk.path("all.json")).unwrap();
    let reader = Reader::for_model(Options::default(), &file).unwrap();
    let (batch, _) = reader.read(desk.path(data)).unwrap();
    for backend in Backend::available() {
        let model = file.models()[0].clone().with_backend(backend);
        let expected = hmm_batch::score_matrix(&[model], &batch).unwrap().into_vec();
        for (command, column) in
            [("classify", "log_likelihood_1"), ("score --class 1", "log_likelihood")]
        {
            let found = desk.run(&format!("{command} all.json {data} --backend {backend}"));
            assert_eq!(found.numbers(column), expected, "{command} on {backend}");
        }
    }
    desk.refuse(&format!("classify all.json {data} --backend mmx"), "possible values: portable");
}

#[test]
fn commands_that_read_no_data_take_the_general_options() {
    for command in ["show levels.json", "sample levels.json --frames 3"] {
        let desk = Desk::new();
        let found = desk.run(&format!("{command} --precision f32 --backend portable --threads 1"));
        assert_eq!(found.text, desk.run(command).text);
    }
}
