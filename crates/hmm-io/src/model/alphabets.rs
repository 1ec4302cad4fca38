//! The symbols of each column. Data is encoded once, so all states must number them alike.

use hmm_core::emission::*;

use super::{Content, ModelFile};
use crate::{Error, Result};

impl ModelFile {
    /// For each column, the names that the model gives its symbols, if any.
    ///
    /// # Errors
    /// If two emissions name the symbols of one column differently, or in another order.
    pub fn alphabets(&self) -> Result<Vec<Option<&[String]>>> {
        let mut alphabets = vec![None; self.models()[0].width().unwrap_or(0)];
        for (class, model) in self.models().iter().enumerate() {
            for (state, emission) in model.emissions().iter().enumerate() {
                collect(emission, &mut alphabets).map_err(|error| {
                    let error = error.within(format_args!("emissions[{state}]"));
                    match self.content {
                        Content::Model(_) => error,
                        Content::Classifier(_) => {
                            error.within(format_args!("classes[{class}].model"))
                        }
                    }
                })?;
            }
        }
        Ok(alphabets)
    }
}

/// `alphabets` starts at the emission's first column.
fn collect<'a>(emission: &'a Boxed, alphabets: &mut [Option<&'a [String]>]) -> Result<()> {
    if let Some(own) = emission.downcast_ref().and_then(Categorical::symbols) {
        let earlier = *alphabets[0].get_or_insert(own);
        if own != earlier {
            return Err(Error::model(format!(
                "its symbols are {own:?}, but an earlier emission has {earlier:?} for that column"
            )));
        }
    } else if let Some(mixture) = emission.downcast_ref::<Mixture<Boxed>>() {
        mixture.components().iter().try_for_each(|component| collect(component, alphabets))?;
    } else if let Some(product) = emission.downcast_ref::<Product<Boxed>>() {
        let mut first = 0;
        for part in product.parts() {
            collect(part, &mut alphabets[first..])?;
            first += part.width().unwrap_or(0);
        }
    } else if let Some(inflated) = emission.downcast_ref::<ZeroInflated<Boxed>>() {
        collect(inflated.inner(), alphabets)?;
    } else if let Some(Frozen::<Boxed>(inner)) = emission.downcast_ref() {
        collect(inner, alphabets)?;
    }
    Ok(())
}
