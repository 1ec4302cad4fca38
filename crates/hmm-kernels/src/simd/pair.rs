//! Two vectors as one, which gives each lane of an `f32` vector an `f64` partner.

use std::ops::{Add, Sub};

use super::Lanes;

#[derive(Clone, Copy)]
pub(crate) struct Pair<V>(pub V, pub V);

impl<V: Lanes> Add for Pair<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl<V: Lanes> Sub for Pair<V> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl<V: Lanes> Lanes for Pair<V> {
    type Float = V::Float;
    type Isa = V::Isa;
    const LEN: usize = 2 * V::LEN;

    #[inline(always)]
    fn splat(isa: V::Isa, value: V::Float) -> Self {
        Self(V::splat(isa, value), V::splat(isa, value))
    }

    #[inline(always)]
    fn load(isa: V::Isa, values: &[V::Float]) -> Self {
        Self(V::get(isa, values, 0), V::get(isa, values, 1))
    }

    #[inline(always)]
    fn store(self, values: &mut [V::Float]) {
        self.0.put(values, 0);
        self.1.put(values, 1);
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    #[inline(always)]
    fn reduce_max(self) -> V::Float {
        self.0.max(self.1).reduce_max()
    }
}
