//! Sines and cosines, which are the same code on every back end.

use wide::f64x8;

/// Up to this size, `wide` takes the whole turns off an angle with no loss.
const MOST_ANGLE: f64 = 1e6;

/// Replaces each angle in `sines` by its sine, and writes its cosine to `cosines`.
pub fn sin_cos(sines: &mut [f64], cosines: &mut [f64]) {
    assert_eq!(sines.len(), cosines.len());
    for (sines, cosines) in sines.chunks_mut(8).zip(cosines.chunks_mut(8)) {
        match <[f64; 8]>::try_from(&*sines) {
            Ok(angles) if angles.iter().all(|angle| angle.abs() < MOST_ANGLE) => {
                let (sin, cos) = f64x8::from_array(angles).sin_cos();
                sines.copy_from_slice(sin.as_array());
                cosines.copy_from_slice(cos.as_array());
            }
            _ => sines.iter_mut().zip(cosines).for_each(|(x, cos)| (*x, *cos) = x.sin_cos()),
        }
    }
}
