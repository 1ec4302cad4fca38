//! `constant + scale · ‖W (x − mean)‖²` for many frames `x`, with `W` diagonal or lower triangular.
//!
//! This is `W (x − center) + W (center − mean)`. The center is the mean, rounded; or zero, which
//! saves the subtraction, if the mean is so near that nothing cancels. Expanding the square would
//! save more, and square the loss.

use crate::simd::{Isa, Vector, strips, unroll};
use crate::{Columns, Float};

/// Rows of a triangular `W` that share one pass over the columns.
const ROWS: usize = 6;

/// The most rounding error in `W (x − mean)` that skipping the subtraction may add.
const NEGLIGIBLE: f64 = 1e-13;

/// A mean and a whitening matrix `W`, laid out for [`Kernels::quadratic`](crate::Kernels).
#[derive(Clone, Debug)]
pub struct QuadraticForm<F> {
    center: Vec<F>,
    /// Whether the center is anything but zero.
    centered: bool,
    /// `W (center − mean)`.
    offsets: Vec<F>,
    /// The diagonal; or each strip of rows, column by column.
    factor: Vec<F>,
}

impl<F: Float> QuadraticForm<F> {
    /// The form whose `W` has this diagonal.
    pub fn diagonal(mean: &[f64], diagonal: &[f64]) -> Self {
        Self::new(mean, diagonal.to_vec(), |row| std::iter::once((row, diagonal[row])))
    }

    /// The form whose `W` has `entry(row, column)` on and below its diagonal.
    pub fn triangular(mean: &[f64], entry: impl Fn(usize, usize) -> f64 + Copy) -> Self {
        let mut factor = Vec::new();
        for (first, rows) in row_strips(mean.len()) {
            for column in 0..first + rows {
                factor.extend(
                    (first..first + rows)
                        .map(|row| if column <= row { entry(row, column) } else { 0.0 }),
                );
            }
        }
        Self::new(mean, factor, |row| (0..=row).map(move |column| (column, entry(row, column))))
    }

    /// Whether the mean is so far from zero that `W x − W mean` would cancel.
    pub fn is_centered(&self) -> bool {
        self.centered
    }

    fn new<Row: Iterator<Item = (usize, f64)>>(
        mean: &[f64],
        factor: Vec<f64>,
        entries: impl Fn(usize) -> Row,
    ) -> Self {
        let size =
            |row| entries(row).map(|(column, entry)| (entry * mean[column]).abs()).sum::<f64>();
        let centered = (0..mean.len()).any(|row| size(row) * F::epsilon().into() > NEGLIGIBLE);
        let center: Vec<_> =
            mean.iter().map(|&mean| if centered { F::from_f64(mean) } else { F::zero() }).collect();
        let offset = |row| {
            entries(row).map(|(column, entry)| entry * (center[column].into() - mean[column])).sum()
        };
        let offsets = (0..mean.len()).map(offset).map(F::from_f64).collect();
        Self { center, centered, offsets, factor: factor.into_iter().map(F::from_f64).collect() }
    }
}

/// The narrow strip comes first, where rows are shortest.
#[inline(always)]
fn row_strips(width: usize) -> impl Iterator<Item = (usize, usize)> {
    let narrow = width % ROWS;
    let full = (0..width / ROWS).map(move |strip| (narrow + strip * ROWS, ROWS));
    (narrow > 0).then_some((0, narrow)).into_iter().chain(full)
}

#[inline(always)]
pub(crate) fn evaluate<V: Vector>(
    isa: V::Isa,
    form: &QuadraticForm<V::Float>,
    frames: Columns<'_, V::Float>,
    affine: [f64; 2],
    out: &mut [V::Float],
) {
    if form.centered || V::Float::IS_SINGLE {
        evaluate_as::<V, true>(isa, form, frames, affine, out);
    } else {
        evaluate_as::<V, false>(isa, form, frames, affine, out);
    }
}

#[inline(always)]
fn evaluate_as<V: Vector, const CENTERED: bool>(
    isa: V::Isa,
    form: &QuadraticForm<V::Float>,
    frames: Columns<'_, V::Float>,
    [constant, scale]: [f64; 2],
    out: &mut [V::Float],
) {
    let width = form.center.len();
    assert_eq!((frames.values.len(), frames.len), (width * frames.stride, out.len()));
    let form = Form::<_, CENTERED> {
        center: &form.center,
        offsets: &form.offsets[..width],
        factor: &form.factor,
    };
    let (constant, scale) = (V::constant(isa, constant), V::constant(isa, scale));
    let vectors = frames.len.div_ceil(V::LEN);

    if form.factor.len() == width {
        for (first, count) in strips(vectors, V::Isa::ACCUMULATORS) {
            unroll!(N = count, at most V::Isa::ACCUMULATORS, {
                let mut norms = diagonal::<V, N, CENTERED>(isa, form, Cursor::new::<V, N>(frames, first));
                for norm in &mut norms {
                    *norm = norm.mul_add(scale, constant);
                }
                V::store_strip(norms, &mut out[first * V::LEN..]);
            });
        }
        return;
    }
    let infinity = V::constant(isa, f64::INFINITY);
    for (first, count) in strips(vectors, vectors_per_strip::<V::Isa>()) {
        unroll!(N = count, at most vectors_per_strip::<V::Isa>(), {
            let mut norms = triangular::<V, N, CENTERED>(isa, form, Cursor::new::<V, N>(frames, first));
            for norm in &mut norms {
                // A frame so far out that two terms overflow gives inf − inf.
                *norm = V::select(norm.lt(infinity), *norm, infinity).mul_add(scale, constant);
            }
            V::store_strip(norms, &mut out[first * V::LEN..]);
        });
    }
}

/// `scale · Σ (z² + constant)` over the columns that are not NaN, where `z = W (x − mean)` and `W` is
/// diagonal.
#[inline(always)]
pub(crate) fn evaluate_present<V: Vector>(
    isa: V::Isa,
    form: &QuadraticForm<V::Float>,
    frames: Columns<'_, V::Float>,
    constants: &[f64],
    scale: f64,
    out: &mut [V::Float],
) {
    let width = constants.len();
    assert_eq!((form.factor.len(), frames.len), (width, out.len()));
    let (center, offsets) = (&form.center[..width], &form.offsets[..width]);
    for (first, count) in strips(frames.len.div_ceil(V::LEN), V::Isa::ACCUMULATORS) {
        unroll!(N = count, at most V::Isa::ACCUMULATORS, {
            let (mut sums, mut cursor) = ([V::zero(isa); N], Cursor::new::<V, N>(frames, first));
            for k in 0..width {
                let (x, constant) = (cursor.next(), V::constant(isa, constants[k]));
                for (index, sum) in sums.iter_mut().enumerate() {
                    let z = (V::get(isa, x, index) - V::splat(isa, center[k]))
                        .mul_add(V::splat(isa, form.factor[k]), V::splat(isa, offsets[k]));
                    *sum = *sum + V::select(z.equals(z), z.mul_add(z, constant), V::zero(isa));
                }
            }
            for sum in &mut sums {
                *sum = *sum * V::constant(isa, scale);
            }
            V::store_strip(sums, &mut out[first * V::LEN..]);
        });
    }
}

/// Vectors of frames that pass a strip of rows together.
const fn vectors_per_strip<I: Isa>() -> usize {
    if I::ACCUMULATORS > ROWS { 2 } else { 1 }
}

#[derive(Clone, Copy)]
struct Form<'a, F, const CENTERED: bool> {
    center: &'a [F],
    offsets: &'a [F],
    factor: &'a [F],
}

/// Walks across the columns of a few vectors of frames, with one bounds check a column.
#[derive(Clone, Copy)]
struct Cursor<'a, F> {
    columns: &'a [F],
    stride: usize,
    start: usize,
    end: usize,
}

impl<'a, F> Cursor<'a, F> {
    #[inline(always)]
    fn new<V: Vector, const N: usize>(frames: Columns<'a, F>, first: usize) -> Self {
        let (start, end) = (first * V::LEN, (first + N) * V::LEN);
        assert!(start < end && end <= frames.stride);
        Self { columns: frames.values, stride: frames.stride, start, end }
    }

    #[inline(always)]
    fn next(&mut self) -> &'a [F] {
        let column;
        (column, self.columns) = self.columns.split_at(self.stride);
        &column[self.start..self.end]
    }
}

#[inline(always)]
fn diagonal<V: Vector, const N: usize, const CENTERED: bool>(
    isa: V::Isa,
    form: Form<'_, V::Float, CENTERED>,
    mut cursor: Cursor<'_, V::Float>,
) -> [V; N] {
    let mut norms = [V::zero(isa); N];
    for ((&center, &factor), &offset) in form.center.iter().zip(form.factor).zip(form.offsets) {
        let (x, center, factor) = (cursor.next(), V::splat(isa, center), V::splat(isa, factor));
        for (index, norm) in norms.iter_mut().enumerate() {
            let z = less::<V, CENTERED>(V::get(isa, x, index), center)
                .mul_add(factor, V::splat(isa, offset));
            *norm = z.mul_add(z, *norm);
        }
    }
    norms
}

#[inline(always)]
fn triangular<V: Vector, const N: usize, const CENTERED: bool>(
    isa: V::Isa,
    mut form: Form<'_, V::Float, CENTERED>,
    cursor: Cursor<'_, V::Float>,
) -> [V; N] {
    let mut norms = [V::zero(isa); N];
    let mut first = form.center.len() % ROWS;
    match first {
        1 => add_strip::<V, 1, N, CENTERED>(isa, &mut form, 0, cursor, &mut norms),
        2 => add_strip::<V, 2, N, CENTERED>(isa, &mut form, 0, cursor, &mut norms),
        3 => add_strip::<V, 3, N, CENTERED>(isa, &mut form, 0, cursor, &mut norms),
        4 => add_strip::<V, 4, N, CENTERED>(isa, &mut form, 0, cursor, &mut norms),
        5 => add_strip::<V, 5, N, CENTERED>(isa, &mut form, 0, cursor, &mut norms),
        _ => {}
    }
    while first < form.center.len() {
        add_strip::<V, ROWS, N, CENTERED>(isa, &mut form, first, cursor, &mut norms);
        first += ROWS;
    }
    norms
}

/// Adds the squares of rows `first..first + R` of `W (x − mean)`, and takes their strip off `form`.
#[inline(always)]
fn add_strip<V: Vector, const R: usize, const N: usize, const CENTERED: bool>(
    isa: V::Isa,
    form: &mut Form<'_, V::Float, CENTERED>,
    first: usize,
    mut cursor: Cursor<'_, V::Float>,
    norms: &mut [V; N],
) {
    let strip;
    (strip, form.factor) = form.factor.split_at((first + R) * R);
    let (rectangle, triangle) = strip.as_chunks::<R>().0.split_at(first);
    let (triangle, centers) = (&triangle[..R], &form.center[first..][..R]);
    let mut z = [[V::zero(isa); N]; R];
    for (row, &offset) in z.iter_mut().zip(&form.offsets[first..][..R]) {
        *row = [V::splat(isa, offset); N];
    }
    for (entries, &center) in rectangle.iter().zip(form.center) {
        add_column::<V, N, CENTERED>(isa, cursor.next(), center, entries, &mut z);
    }
    // All checks come first. One between the products would make the compiler spill them.
    let mut columns = [&[][..]; R];
    for column in &mut columns {
        *column = cursor.next();
    }
    for row in 0..R {
        add_column::<V, N, CENTERED>(
            isa,
            columns[row],
            centers[row],
            &triangle[row][row..],
            &mut z[row..],
        );
    }
    // Squares go in pairs, since one chain through all of them would stall the next strip.
    for (index, norm) in norms.iter_mut().enumerate() {
        for pair in z.chunks(2) {
            let square = pair[0][index] * pair[0][index];
            *norm = *norm
                + if let [_, second] = pair {
                    second[index].mul_add(second[index], square)
                } else {
                    square
                };
        }
    }
}

#[inline(always)]
fn add_column<V: Vector, const N: usize, const CENTERED: bool>(
    isa: V::Isa,
    x: &[V::Float],
    center: V::Float,
    entries: &[V::Float],
    z: &mut [[V; N]],
) {
    for index in 0..N {
        let centered = less::<V, CENTERED>(V::get(isa, x, index), V::splat(isa, center));
        for (row, &entry) in z.iter_mut().zip(entries) {
            row[index] = centered.mul_add(V::splat(isa, entry), row[index]);
        }
    }
}

#[inline(always)]
fn less<V: Vector, const CENTERED: bool>(x: V, center: V) -> V {
    if CENTERED { x - center } else { x }
}
