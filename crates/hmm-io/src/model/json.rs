//! Reading JSON so that an error gives the way to the bad field.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess};
use serde_path_to_error::Segment;

use crate::{Error, Result};

pub(super) fn typed<'de, T: Deserialize<'de>>(json: impl Deserializer<'de>) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|error| {
        let outwards = error.path().iter().rev();
        outwards.fold(Error::model(error.inner()), |error, segment| match segment {
            Segment::Seq { .. } | Segment::Map { .. } => error.within(segment),
            Segment::Enum { .. } | Segment::Unknown => error,
        })
    })
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // Keeping the way doubles the time, so only a second reading of bad text does.
    if let Ok(value) = serde_json::from_str(text) {
        return Ok(value);
    }
    let mut json = serde_json::Deserializer::from_str(text);
    let value = typed(&mut json)?;
    json.end().map_err(Error::model)?;
    Ok(value)
}

/// Converts each item of the list `name`.
pub(super) fn each<I: IntoIterator, T>(
    name: &str,
    items: I,
    mut convert: impl FnMut(I::Item) -> Result<T>,
) -> Result<Vec<T>> {
    let convert = |(index, item)| {
        convert(item).map_err(|error| error.within(format_args!("{name}[{index}]")))
    };
    items.into_iter().enumerate().map(convert).collect()
}

/// Any JSON in which no object has a key twice. A `Value` would keep the last and say nothing.
pub(super) struct DistinctKeys;

impl<'de> Deserialize<'de> for DistinctKeys {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> de::Visitor<'de> for DistinctKeys {
    type Value = Self;

    accept!(visit_unit(), visit_bool(bool), visit_str(&str));
    accept!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::<String>::new();
        while let Some((key, Self)) = entries.next_entry()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format_args!("duplicate field `{key}`")));
            }
        }
        Ok(self)
    }
}
