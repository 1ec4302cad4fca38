//! One NumPy array, a value at a time. Nothing is allocated on the word of its header.

use std::io::{self, Read};

use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, half::f16};

use super::{BadData, Result};

/// NumPy refuses longer headers too.
const LONGEST_HEADER: usize = 10_000;
/// The most bytes, or characters, in one value.
const LARGEST_VALUE: u64 = 4096;

pub(super) type Values<'a, T> = Box<dyn Iterator<Item = io::Result<T>> + 'a>;

pub(super) struct Array<R: Read> {
    pub shape: Vec<usize>,
    kind: (TypeChar, u64),
    file: NpyFile<R>,
}

impl<'a, R: Read + 'a> Array<R> {
    pub fn open(mut input: R) -> Result<Self> {
        let header =
            NpyHeader::from_reader(&vetted_header(&mut input)?[..]).map_err(|_| damaged())?;
        let DType::Plain(kind) = header.dtype() else { return Err(damaged()) };
        if kind.size_field() > LARGEST_VALUE {
            return Err(BadData::new(format!("values of type {kind} are too large")));
        }
        Ok(Self {
            shape: header.shape().iter().map(|&size| size as usize).collect(),
            kind: (kind.type_char(), kind.size_field()),
            file: NpyFile::with_header(header, input),
        })
    }

    /// The values, with the last axis running fastest.
    pub fn numbers(self) -> Result<Values<'a, f64>> {
        let is_transposed = self.file.order() == Order::Fortran && self.shape.len() > 1;
        let axes: Vec<_> =
            self.shape.clone().into_iter().zip(self.file.strides().to_vec()).collect();
        let values = match self.kind {
            (TypeChar::Float, 8) => self.values(|x: f64| x),
            (TypeChar::Float, 4) => self.values(|x: f32| x.into()),
            (TypeChar::Float, 2) => self.values(f16::to_f64),
            (TypeChar::Int, 8) => self.values(|x: i64| x as f64),
            (TypeChar::Int, 4) => self.values(|x: i32| x.into()),
            (TypeChar::Int, 2) => self.values(|x: i16| x.into()),
            (TypeChar::Int, 1) => self.values(|x: i8| x.into()),
            (TypeChar::Uint, 8) => self.values(|x: u64| x as f64),
            (TypeChar::Uint, 4) => self.values(|x: u32| x.into()),
            (TypeChar::Uint, 2) => self.values(|x: u16| x.into()),
            (TypeChar::Uint, 1) => self.values(|x: u8| x.into()),
            _ => self.values(|x: bool| x.into()),
        }?;
        if !is_transposed {
            return Ok(values);
        }
        let stored = values.collect::<io::Result<Vec<_>>>()?;
        Ok(Box::new((0..stored.len()).map(move |index| {
            let along = |(rest, offset), &(size, stride): &(usize, u64)| {
                (rest / size, offset + rest % size * stride as usize)
            };
            Ok(stored[axes.iter().rev().fold((index, 0), along).1])
        })))
    }

    /// The values of an array of one axis, as text.
    pub fn texts(self) -> Result<Values<'a, String>> {
        match self.kind {
            (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => self.values(|text: String| text),
            (TypeChar::Int, 8) => self.values(|number: i64| number.to_string()),
            _ => Ok(Box::new(self.numbers()?.map(|number| Ok(number?.to_string())))),
        }
    }

    fn values<S: Deserialize + 'a, T: 'a>(self, convert: fn(S) -> T) -> Result<Values<'a, T>> {
        let kind = self.file.dtype().descr();
        let stored = self.file.data().map_err(|_| {
            BadData::new(format!(
                "values of type {kind} cannot be read; convert them with `astype`"
            ))
        })?;
        Ok(Box::new(stored.map(move |value| value.map(convert))))
    }
}

fn damaged() -> BadData {
    BadData::new("the array's header is damaged, or describes records and not plain values")
}

/// The bytes of a header that is safe to parse: short, flat, and with a size that can be counted.
fn vetted_header(input: &mut impl Read) -> Result<Vec<u8>> {
    let mut header = vec![0; 8];
    input.read_exact(&mut header)?;
    let (mut length, length_bytes) = ([0; 4], if header[6] == 1 { 2 } else { 4 });
    input.read_exact(&mut length[..length_bytes])?;
    header.extend(&length[..length_bytes]);
    let length = u32::from_le_bytes(length) as usize;
    if length > LONGEST_HEADER {
        return Err(damaged());
    }
    let mut fields = vec![0; length];
    input.read_exact(&mut fields)?;
    header.extend(&fields);

    // The parser takes any Python literal. Only the shape has brackets, around plain numbers.
    let fields = String::from_utf8_lossy(&fields);
    let shape = fields.split(['(', ')']).nth(1).unwrap_or_default();
    let is_plain = shape.chars().all(|c| c.is_ascii_digit() || c == ',' || c == ' ');
    if !is_plain || fields.matches(['{', '[', '(', '-', '+']).count() > 2 {
        return Err(damaged());
    }
    let mut sizes = fields.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    match sizes
        .try_fold(1_isize, |size, digits| size.checked_mul(digits.parse::<isize>().ok()?.max(1)))
    {
        Some(_) => Ok(header),
        None => Err(BadData::new(format!(
            "no file can hold the array {}",
            fields.trim().escape_default()
        ))),
    }
}
