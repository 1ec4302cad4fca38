//! `hmmkit plot`

mod canvas;
mod classes;
mod ellipses;
mod states;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use hmm_io::Content;
use hmm_io::data::{Batch, Reader};

use crate::compute::Compute;
use crate::destination;
use crate::input::Data;
use crate::model::Choice;
use crate::report::say;

/// Draw data under a model, as SVG
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit plot regimes.json returns.csv --time date -o regimes.svg
  hmmkit plot words.json test.csv --sequence 17 -o race.svg
  hmmkit plot seasons.json weather.csv --kind ellipses --show high,low -o ellipses.svg")]
pub struct Plot {
    #[command(flatten)]
    model: Choice,

    /// The SVG file to write
    #[arg(long, short, value_name = "SVG")]
    output: PathBuf,

    /// What to draw [default: states, or classes for a classifier]
    #[arg(long)]
    kind: Option<Kind>,

    /// The id of the sequence to draw [default: the first; for ellipses, all]
    #[arg(long, value_name = "ID")]
    sequence: Option<String>,

    /// Which of the model's columns to draw [default: the first four; for ellipses, two]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    show: Vec<String>,

    #[command(flatten)]
    data: Data,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// The data shaded by its decoded states, with their probabilities beneath
    States,
    /// The running log-likelihood of each class
    Classes,
    /// Two columns against each other, with each Gaussian's covariance
    Ellipses,
}

impl Plot {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let path = self.model.path.as_path();

        let is_raster = self.output.extension().is_some_and(|kind| {
            ["png", "jpg", "jpeg", "pdf"].iter().any(|other| kind.eq_ignore_ascii_case(other))
        });
        ensure!(!is_raster, "a plot is SVG, so {} has the wrong ending", self.output.display());
        let destination = destination::check(
            &self.output,
            destination::PICTURE,
            self.data.paths().chain([path]),
        )?;
        let file = compute.load(path)?;
        let (batch, _) = self.data.read(&Reader::for_model(self.data.options(), &file)?)?;
        let chosen = self.sequence.as_ref().map(|id| {
            let found = batch.spans().iter().position(|span| span.id == *id);
            found.with_context(|| {
                format!("no sequence has the id {id:?}; the first is {:?}", batch.spans()[0].id)
            })
        });
        let chosen = chosen.transpose()?;
        let (first, time) = (chosen.unwrap_or(0), self.data.time.as_deref());

        let svg = match (self.kind, file.content(), &self.model.class) {
            (Some(Kind::Classes), Content::Classifier(classifier), _)
            | (None, Content::Classifier(classifier), None) => {
                classes::draw(classifier, &batch, first, time)?
            }
            (Some(Kind::Classes), ..) => {
                bail!("{} is a single model, and has no classes", path.display())
            }
            (Some(Kind::Ellipses), ..) => {
                let &[x, y] = &self.shown(&batch, 2)?[..] else {
                    bail!("ellipses take two columns")
                };
                ellipses::draw(&self.model.pick(file)?, &batch, chosen, [x, y])?
            }
            _ => {
                states::draw(&self.model.pick(file)?, &batch, first, &self.shown(&batch, 4)?, time)?
            }
        };
        destination.write(svg.as_bytes())?;
        say(format_args!("Wrote {}", self.output.display()));
        Ok(())
    }

    /// The columns of `--show`, or else the first few.
    fn shown(&self, batch: &Batch, few: usize) -> Result<Vec<usize>> {
        if self.show.is_empty() {
            return Ok((0..batch.width().min(few)).collect());
        }
        let columns = batch.columns();
        let find = |name: &String| {
            let alike = || {
                columns
                    .iter()
                    .position(|column| column.to_lowercase() == name.trim().to_lowercase())
            };
            let found = columns.iter().position(|column| column == name).or_else(alike);
            found.with_context(|| {
                format!("--show names {name:?}, but the columns are {}", columns.join(", "))
            })
        };
        self.show.iter().map(find).collect()
    }
}
