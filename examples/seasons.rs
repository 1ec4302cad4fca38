//! Which city is this year's weather from? Each city has a model that passes through the four
//! seasons, and their running log-likelihoods are compared month by month.
//!
//! The method is that of Mark Hasegawa-Johnson's ECE 417 (University of Illinois, 2018), lecture 12.

use std::error::Error;

use hmmkit::emission::{Gaussian, Statistics};
use hmmkit::{Chain, Hmm};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CITIES: [&str; 2] = ["Seattle", "New York"];
const SEASONS: [&str; 4] = ["winter", "spring", "summer", "fall"];
const HELD_OUT: u32 = 2015;

#[derive(serde::Deserialize)]
struct Month {
    city: String,
    year: u32,
    month: usize,
    high: f64,
    low: f64,
}

/// A season is a quarter of the year, so it is left after three months on average.
fn model(months: &[Month], city: &str) -> Result<Hmm<Gaussian>> {
    let mut seasons = vec![Statistics::covariances(2); SEASONS.len()];
    for month in months.iter().filter(|month| month.city == city && month.year != HELD_OUT) {
        seasons[(month.month - 1) / 3].add(&[month.high, month.low], 1.0);
    }
    let gaussian =
        |season: &Statistics| Gaussian::new(season.mean(), season.covariance().as_chunks::<2>().0);
    let emissions = seasons.iter().map(gaussian).collect::<hmmkit::Result<Vec<_>>>()?;
    Ok(Hmm::new(Chain::left_to_right(SEASONS.len(), 2.0 / 3.0)?, emissions)?)
}

/// Prints the comparison for each city's held-out year, and returns the verdicts of December.
fn run() -> Result<Vec<&'static str>> {
    let mut file = csv::Reader::from_reader(include_bytes!("data/weather.csv").as_slice());
    let months: Vec<Month> = file.deserialize().collect::<csv::Result<_>>()?;
    let models = [model(&months, CITIES[0])?, model(&months, CITIES[1])?];

    let mut verdicts = Vec::new();
    for city in CITIES {
        let held_out = months.iter().filter(|month| month.city == city && month.year == HELD_OUT);
        let year: Vec<_> = held_out.map(|month| [month.high, month.low]).collect();
        let filtered = [models[0].filter(&year)?, models[1].filter(&year)?];

        println!("{city}, {HELD_OUT}\nmonth {:>9} {:>9}  looks like", CITIES[0], CITIES[1]);
        let mut leader = 0;
        for month in 0..year.len() {
            let [first, second] = [0, 1].map(|model| filtered[model].running_log_likelihood[month]);
            leader = usize::from(second > first);
            let season = SEASONS[filtered[leader].probabilities.likeliest_states()[month]];
            println!("{:5} {first:9.1} {second:9.1}  {season} in {}", month + 1, CITIES[leader]);
        }
        println!();
        verdicts.push(CITIES[leader]);
    }
    Ok(verdicts)
}

fn main() -> Result<()> {
    run().map(drop)
}

#[test]
fn each_year_goes_to_its_own_city() {
    assert_eq!(run().unwrap(), CITIES);
}
