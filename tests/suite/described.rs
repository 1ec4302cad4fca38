//! Models and emissions as the fixtures describe them.

use hmmkit::emission::Boxed;
use hmmkit::{Chain, Hmm, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::oracle::Table;

#[derive(Deserialize)]
pub struct Model {
    initial: Option<Vec<f64>>,
    transitions: Table,
    emissions: Vec<Family>,
}

impl Model {
    pub fn build(&self) -> Result<Hmm<Boxed>> {
        let mut chain = Chain::new(&self.transitions)?;
        if let Some(initial) = &self.initial {
            chain = chain.with_initial(initial)?;
        }
        Hmm::new(chain, self.emissions.iter().map(|family| family.build().unwrap()))
    }
}

#[derive(Debug, Deserialize)]
pub struct Family(Value);

impl Family {
    pub fn build(&self) -> hmm_io::Result<Boxed> {
        hmm_io::emission_from_description(&self.0)
    }
}
