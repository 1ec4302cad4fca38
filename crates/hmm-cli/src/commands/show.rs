//! `hmmkit show`

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use clap::Args;
use hmm_core::emission::Boxed;
use hmm_core::{Chain, Hmm};
use hmm_io::{Content, Describe};
use serde_json::Value;

use crate::compute::Compute;
use crate::model::{Choice, state_names};
use crate::report::{printable, rounded, table};

/// Describe a model for reading: its parameters, dwell times and stationary distribution
#[derive(Args)]
#[command(after_help = "\
Examples:
  hmmkit show regimes.json
  hmmkit show words.json --class yes")]
pub struct Show {
    #[command(flatten)]
    model: Choice,
}

impl Show {
    pub fn run(self, compute: &Compute) -> Result<()> {
        let file = compute.load(&self.model.path)?;
        let mut text = file.columns().map_or(String::new(), |columns| {
            format!("Columns: {}\n\n", printable(&columns.join(", ")))
        });
        match (file.content(), &self.model.class) {
            (Content::Classifier(classifier), None) => {
                for (index, (label, &prior)) in
                    classifier.labels().iter().zip(classifier.priors()).enumerate()
                {
                    text += &format!(
                        "== Class {}, with a prior of {} ==\n\n",
                        printable(label),
                        rounded(prior)
                    );
                    text += &describe(&file.models()[index], &state_names(&file, index))?;
                }
            }
            _ => {
                let model = self.model.pick(file)?;
                text += &describe(model.hmm(), &model.states)?;
            }
        }
        let mut out = BufWriter::new(io::stdout());
        writeln!(out, "{}", text.trim_end())?;
        Ok(out.flush()?)
    }
}

fn describe(model: &Hmm<Boxed>, names: &[String]) -> Result<String> {
    let chain = model.chain();
    let mut text = format!("States\n{}\n\n", states(chain, names));
    let rows = chain.transitions().map(<[f64]>::to_vec);
    text +=
        &format!("Transitions, from each row to each column\n{}\n\n", by_state(names, names, rows));
    for (name, emission) in names.iter().zip(model.emissions()) {
        text += &format!("State {}: ", printable(name));
        write_emission(&mut text, &emission.describe()?, "  ");
        text.push('\n');
    }
    Ok(text)
}

fn states(chain: &Chain, names: &[String]) -> String {
    let settled = chain
        .stationary()
        .map_or_else(|_| ("long run", chain.long_run()), |only| ("stationary", only));
    let mut columns =
        vec![("initial", chain.initial().to_vec()), settled, ("dwell time", chain.dwell_times())];
    columns.extend(chain.end().map(|end| ("end", end.to_vec())));
    let header: Vec<_> = columns.iter().map(|(title, _)| title.to_string()).collect();
    by_state(
        &header,
        names,
        (0..names.len()).map(|state| columns.iter().map(|(_, values)| values[state]).collect()),
    )
}

fn by_state(header: &[String], names: &[String], rows: impl Iterator<Item = Vec<f64>>) -> String {
    let row = |(name, values): (&String, Vec<f64>)| {
        [name.clone()].into_iter().chain(values.into_iter().map(rounded)).collect()
    };
    table([[&[String::new()], header].concat()].into_iter().chain(names.iter().zip(rows).map(row)))
}

/// The name of the family, and then its fields as the model file has them.
fn write_emission(text: &mut String, description: &Value, indent: &str) {
    *text += &format!("{}\n", scalar(&description["family"]));
    let inner = format!("{indent}  ");
    let fields = description.as_object().into_iter().flatten();
    for (name, value) in
        fields.filter(|(name, _)| !["family", "pseudocount"].contains(&name.as_str()))
    {
        let cells = |list: &Value| -> Vec<_> {
            list.as_array().into_iter().flatten().map(scalar).collect()
        };
        match (value, &value[0]) {
            (Value::Object(_), _) => {
                *text += &format!("{indent}{name}: ");
                write_emission(text, value, &inner);
            }
            (Value::Array(parts), Value::Object(_)) => {
                for (index, part) in parts.iter().enumerate() {
                    *text += &format!("{indent}{} {index}: ", name.trim_end_matches('s'));
                    write_emission(text, part, &inner);
                }
            }
            (Value::Array(rows), Value::Array(_)) => {
                *text += &format!("{indent}{name}\n");
                table(rows.iter().map(cells))
                    .lines()
                    .for_each(|line| *text += &format!("{indent}{line}\n"));
            }
            (Value::Array(_), _) => {
                *text += &format!("{indent}{name} {}\n", cells(value).join(", "))
            }
            _ => *text += &format!("{indent}{name} {}\n", scalar(value)),
        }
    }
}

fn scalar(value: &Value) -> String {
    value.as_f64().map_or_else(|| printable(value.as_str().unwrap_or_default()), rounded)
}
