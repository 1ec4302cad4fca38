//! The column-major copy of a block of rows, made once and shared by every state of every model.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use hmm_kernels::{Buffer, Columns, MAX_LANES, PerFloat};

use super::{Block, Frames};
use crate::{Backend, Float};

/// Values that were derived from a block, by their type and a key.
#[derive(Debug, Default)]
pub struct Cache(RefCell<Vec<(Key, Rc<dyn Any>)>>);

type Key = [usize; 2];

impl Cache {
    pub(super) fn get_or_make<T: Any>(&self, key: Key, make: impl FnOnce() -> T) -> Rc<T> {
        self.get(key).unwrap_or_else(|| {
            let value = Rc::new(make());
            self.0.borrow_mut().push((key, Rc::clone(&value) as Rc<dyn Any>));
            value
        })
    }

    pub(super) fn get<T: Any>(&self, key: Key) -> Option<Rc<T>> {
        let of_type = |(_, value): &(Key, Rc<dyn Any>)| Rc::clone(value).downcast().ok();
        self.0.borrow().iter().filter(|entry| entry.0 == key).find_map(of_type)
    }

    pub(super) fn clear(&mut self) {
        self.0.get_mut().clear();
    }
}

/// The size of a block. Its frames go step after step, with one for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub steps: usize,
    pub lanes: usize,
    pub width: usize,
}

type Lazy<F> = OnceCell<Buffer<F>>;

/// Rows of floats, stored by column. Other forms are made when somebody asks for them.
#[derive(Debug, Default)]
pub struct ColumnStore {
    len: usize,
    width: usize,
    /// Whether the data came as `f32`.
    pub(super) single: bool,
    /// Whether any value is NaN.
    pub(super) has_missing: bool,
    columns: PerFloat<Lazy<f32>, Lazy<f64>>,
    rows: OnceCell<Vec<f64>>,
    pub(super) cache: Cache,
}

impl ColumnStore {
    /// `width` columns of `len` values, each written by `fill(column, values)`.
    pub(crate) fn from_columns<F: Float>(
        len: usize,
        width: usize,
        mut fill: impl FnMut(usize, &mut [F]),
    ) -> Self {
        let mut store = Self::default();
        store.replace(len, width, |values: &mut [F], stride| {
            values
                .chunks_exact_mut(stride)
                .enumerate()
                .for_each(|(index, column)| fill(index, &mut column[..len]));
        });
        store
    }

    /// The same frames, by column.
    pub(crate) fn from_rows<F: Float>(rows: Frames<'_, F>, backend: Backend) -> Self {
        let (mut store, width) = (Self::default(), rows.frame(0).len());
        store.interleave(backend, Shape { steps: rows.len(), lanes: 1, width }, |_| rows);
        store
    }

    /// Takes one frame of each `lane` at each step. A lane that runs out repeats its last.
    pub(crate) fn interleave<'a, F: Float>(
        &mut self,
        backend: Backend,
        Shape { steps, lanes, width }: Shape,
        lane: impl Fn(usize) -> Frames<'a, F>,
    ) {
        let (mut flat, is_tile) =
            ([&[][..]; MAX_LANES], [1, f64::LANES, F::LANES].contains(&lanes));
        let mut take = |index: usize| lane(index).as_flat().map(|values| flat[index] = values);
        let are_flat = is_tile && (0..lanes).all(|index| take(index).is_some());
        self.replace(steps * lanes, width, |values: &mut [F], stride| {
            if are_flat {
                return backend.kernels().to_columns(&flat[..lanes], steps, width, values);
            }
            for (first, frames) in (0..lanes).map(&lane).enumerate() {
                for step in 0..steps {
                    let row = frames.frame(step.min(frames.len() - 1));
                    for (column, &value) in row.iter().enumerate() {
                        values[column * stride + step * lanes + first] = value;
                    }
                }
            }
        });
    }

    /// The values of a store of `f64`, to change, and the stride of its columns. What was derived
    /// from them is dropped.
    pub(super) fn values_mut(&mut self) -> (&mut [f64], usize) {
        (self.rows, self.columns.0) = Default::default();
        self.cache.clear();
        (self.columns.1.get_mut().expect("a store of f64"), Columns::<f64>::stride(self.len))
    }

    /// The same, column by column.
    pub(crate) fn columns_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let (len, (values, stride)) = (self.len, self.values_mut());
        values.chunks_exact_mut(stride).map(move |column| &mut column[..len])
    }

    fn replace<F: Float>(&mut self, len: usize, width: usize, fill: impl FnOnce(&mut [F], usize)) {
        let stride = Columns::<F>::stride(len);
        let mut buffer = self.columns.get_mut::<Lazy<F>>().take().unwrap_or_default();
        let values = buffer.reuse(width * stride);
        if (len, width) != (self.len, self.width) {
            // Stale values in the padding would look like missing ones.
            values.chunks_exact_mut(stride).for_each(|column| column[len..].fill(F::zero()));
        }
        fill(values, stride);
        *self = Self { len, width, single: F::IS_SINGLE, ..Self::default() };
        *self.columns.get_mut::<Lazy<F>>() = buffer.into();
    }

    /// The same store, which may hold NaN.
    pub(crate) fn with_missing(self) -> Self {
        Self { has_missing: true, ..self }
    }

    /// Notes whether values are missing. An infinite one is an error: its row, column and value.
    pub(super) fn inspect<F: Float>(
        &mut self,
        backend: Backend,
    ) -> Result<(), (usize, usize, f64)> {
        self.has_missing = !backend.kernels().all_finite(self.buffer::<F>());
        if !self.has_missing || backend.kernels().none_infinite(self.buffer::<F>()) {
            return Ok(());
        }
        let columns = self.columns::<F>();
        let infinities = (0..self.width).filter_map(|column| {
            let row = columns.column(column).iter().position(|value| value.is_infinite())?;
            Some((row, column, columns.column(column)[row].into()))
        });
        infinities.min_by_key(|&(row, ..)| row).map_or(Ok(()), Err)
    }

    #[inline]
    pub(crate) fn block(&self, backend: Backend) -> Block<'_> {
        let view = Window { store: self, first: 0, width: self.width };
        Block { view, len: self.len, backend, is_kept: false }
    }

    #[inline]
    pub(crate) fn columns<F: Float>(&self) -> Columns<'_, F> {
        Columns::new(self.buffer(), self.len)
    }

    #[inline]
    fn buffer<F: Float>(&self) -> &[F] {
        self.columns.get::<Lazy<F>>().get_or_init(|| {
            if self.single { self.converted::<f32, F>() } else { self.converted::<f64, F>() }
        })
    }

    fn converted<From: Float, To: Float>(&self) -> Buffer<To> {
        let (columns, stride) = (self.columns::<From>(), Columns::<To>::stride(self.len));
        let mut buffer = Buffer::scratch(self.width * stride);
        for (index, column) in buffer.chunks_exact_mut(stride).enumerate() {
            column
                .iter_mut()
                .zip(columns.column(index))
                .for_each(|(to, &from)| *to = To::from_f64(from.into()));
            column[self.len..].fill(To::zero());
        }
        buffer
    }

    fn rows(&self) -> &[f64] {
        if self.width == 1 {
            return self.columns().column(0);
        }
        self.rows.get_or_init(|| {
            let (columns, mut rows) = (self.columns::<f64>(), vec![0.0; self.len * self.width]);
            for column in 0..self.width {
                rows.chunks_exact_mut(self.width)
                    .zip(columns.column(column))
                    .for_each(|(row, &value)| row[column] = value);
            }
            rows
        })
    }
}

/// Some consecutive columns of a store.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    pub(super) store: &'a ColumnStore,
    pub(super) first: usize,
    pub(super) width: usize,
}

impl<'a> Window<'a> {
    #[inline]
    pub(super) fn rows(self) -> impl ExactSizeIterator<Item = &'a [f64]> {
        let Self { store, first, width } = self;
        store.rows().chunks_exact(store.width).map(move |row| &row[first..first + width])
    }
}
