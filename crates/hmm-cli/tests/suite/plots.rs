//! Plots are well-formed SVG that shows the right thing, with users' text as text.

use roxmltree::{Document, Node};

use crate::{Desk, LEVELS, assert_near};

fn texts<'a>(svg: &'a Document<'_>) -> Vec<&'a str> {
    svg.descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| Some(node.text()?.trim()))
        .collect()
}

fn points(line: Node<'_, '_>) -> Vec<[f64; 2]> {
    let point = |pair: &str| {
        <[_; 2]>::from(pair.split_once(',').unwrap()).map(|part| part.parse().unwrap())
    };
    line.attribute("points").unwrap().split_whitespace().map(point).collect()
}

/// The lines that are in a state's or a class's colour.
fn coloured(svg: &Document<'_>, colour: &str) -> Vec<Vec<[f64; 2]>> {
    svg.descendants().filter(|node| node.attribute("stroke") == Some(colour)).map(points).collect()
}

#[test]
fn the_shading_follows_the_path() {
    let model = LEVELS.replace("\"high\"", "\"<script>&\\u0007\"");
    let desk = Desk::new()
        .with("model.json", model)
        .with("data.csv", "date,x\nMon,0\nTue,1\nWed,0\nThu,10\n");
    desk.run("plot model.json data.csv --time date -o plot.svg");
    let text = desk.read("plot.svg");
    let svg = Document::parse(&text).unwrap();
    assert!(["<script>&\\u{7}", "Mon", "Thu"].iter().all(|text| texts(&svg).contains(text)));
    let bands = svg.descendants().filter(|node| node.attribute("opacity") == Some("0.3"));
    let widths: Vec<f64> =
        bands.map(|band| band.attribute("width").unwrap().parse().unwrap()).collect();
    assert_near(&[widths.len() as f64, widths[0] / widths[1]], &[2.0, 3.0], 0.01);
}

#[test]
fn a_long_sequence_gives_a_small_file() {
    let desk = Desk::new();
    let drawn = desk.run("sample levels.json --frames 50000").text;
    let desk = desk.with("drawn.csv", drawn);
    desk.run("plot levels.json drawn.csv -o plot.svg");
    assert!(desk.read("plot.svg").len() < 250_000);
}

#[test]
fn the_lead_changes_hands_where_it_should() {
    let desk = Desk::new().with("tosses.fa", ">a\nHHTT\n>b\nHE\n");
    desk.run("plot coins.json tosses.fa -o plot.svg");
    let text = desk.read("plot.svg");
    let svg = Document::parse(&text).unwrap();
    let (fair, bent) = (coloured(&svg, "#0072B2"), coloured(&svg, "#E69F00"));
    let fair_leads: Vec<_> =
        fair[0].iter().zip(&bent[0]).map(|(fair, bent)| fair[1] < bent[1]).collect();
    assert_eq!(fair_leads, [false, false, true, true]);

    desk.run("plot coins.json tosses.fa --sequence b -o plot.svg");
    assert!(desk.read("plot.svg").contains("Sequence b is of no class"));
}

#[test]
fn an_ellipse_has_the_correlation_of_its_state() {
    let desk = Desk::new().with_all("tests/reference/seasons-carbondale", ".");
    desk.run("plot model.json data.csv --kind ellipses -o plot.svg");
    let text = desk.read("plot.svg");
    let winter = &coloured(&Document::parse(&text).unwrap(), "#0072B2")[0][1..];
    let mean = |term: &dyn Fn(&[f64; 2]) -> f64| {
        winter.iter().map(term).sum::<f64>() / winter.len() as f64
    };
    let moment = |i: usize, j: usize| {
        mean(&|point| point[i] * point[j]) - mean(&|point| point[i]) * mean(&|point| point[j])
    };
    // The page counts downwards.
    let correlation = -moment(0, 1) / (moment(0, 0) * moment(1, 1)).sqrt();
    assert_near(&[correlation], &[1093.0 / (1323.0_f64 * 956.0).sqrt()], 1e-3);
    desk.refuse("plot model.json data.csv --kind ellipses --show high -o plot.svg", "two columns");
}

#[test]
fn odd_data_is_drawn_or_refused() {
    for values in
        ["5", "5\n5", "NA\nNA", "1e-320\n2e-320", "1e15\n1000000000000001", "1e100\n-1e100"]
    {
        let desk = Desk::new().with("data.csv", format!("x\n{values}\n"));
        desk.run("plot levels.json data.csv -o plot.svg");
        assert!(texts(&Document::parse(&desk.read("plot.svg")).unwrap()).contains(&"probability"));
    }
    Desk::new().refuse("plot levels.json data.csv -o plot.png", "a plot is SVG");
}
