//! The number that starts some bytes, correctly rounded.
//!
//! Up to 15 digits, and the power of ten below them, are exact in `f64`, so one division gives the
//! value. That takes half the time of the general parser, which gets all other numbers.

use super::Decimal;

const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Its value and its length, if it is finite. With no `decimal` mark, it ends at either.
#[inline(always)]
pub(super) fn leading(bytes: &[u8], decimal: Option<Decimal>) -> Option<(f64, usize)> {
    // Signs are random in most data, so nothing branches on one.
    let sign = usize::from(*bytes.first()? == b'-');
    let (mut digits, whole) = append_digits(0, bytes, sign);
    let (mut end, mut places) = (whole, 0);
    if let (Some(b'.'), Some(Decimal::Point)) | (Some(b','), Some(Decimal::Comma)) =
        (bytes.get(whole), decimal)
    {
        (digits, end) = append_digits(digits, bytes, whole + 1);
        places = end - whole - 1;
    }
    let is_short = whole > sign && whole - sign + places < POWERS.len();
    if !is_short || matches!(bytes.get(end), Some(b'e' | b'E')) {
        return general(bytes, decimal);
    }
    let size = digits as f64 / POWERS[places];
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), end))
}

/// `digits` followed by those from `at` on, and where they end.
#[inline(always)]
fn append_digits(mut digits: i64, bytes: &[u8], mut at: usize) -> (i64, usize) {
    while let Some(byte @ b'0'..=b'9') = bytes.get(at) {
        digits = digits.wrapping_mul(10).wrapping_add(i64::from(byte - b'0'));
        at += 1;
    }
    (digits, at)
}

#[inline(never)]
fn general(bytes: &[u8], decimal: Option<Decimal>) -> Option<(f64, usize)> {
    let (value, len): (f64, _) = match decimal {
        Some(Decimal::Point) => fast_float2::parse_partial(bytes).ok()?,
        None => fast_float2::parse_partial(bytes)
            .ok()
            .filter(|&(_, len)| !bytes[..len].contains(&b'.'))?,
        Some(Decimal::Comma) => {
            let mut swapped = [0; 32];
            for (to, &byte) in swapped.iter_mut().zip(bytes) {
                *to = match byte {
                    b',' => b'.',
                    b'.' => b',',
                    other => other,
                };
            }
            fast_float2::parse_partial(swapped).ok()?
        }
    };
    value.is_finite().then_some((value, len))
}
