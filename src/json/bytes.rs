//! Tests every byte of a short string at once.
//!
//! Names and values are mostly shorter than a vector, where a plain loop spends its time on the tail.

/// Whether any byte passes `test`, which should be free of branches.
#[inline(always)]
pub fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    // With a fixed length and no early exit, this is a few vector instructions.
    let any =
        |block: &[u8; 16]| block.iter().fold(0, |found, &byte| found | u8::from(test(byte))) != 0;
    if let Some(last) = bytes.last_chunk() {
        return bytes.as_chunks().0.iter().any(any) || any(last);
    }
    // The two ends overlap, and a byte that is tested twice does no harm.
    let (first, last) = if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        (u64::from_ne_bytes(*first), u64::from_ne_bytes(*last))
    } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        let both =
            u64::from(u32::from_ne_bytes(*first)) << 32 | u64::from(u32::from_ne_bytes(*last));
        (both, both)
    } else {
        return bytes.iter().any(|&byte| test(byte));
    };
    any(&(u128::from(first) << 64 | u128::from(last)).to_ne_bytes())
}

/// The position of the first quote or backslash.
#[inline]
pub fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = 0x0101_0101_0101_0101;
    /// Past this many bytes a call to memchr pays for itself.
    const SHORT: usize = 24;
    let Some(start) = bytes.first_chunk::<SHORT>() else {
        return memchr::memchr2(b'"', b'\\', bytes);
    };
    for (number, word) in start.as_chunks().0.iter().enumerate() {
        let zero_bytes = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
        let word = u64::from_le_bytes(*word);
        let found = zero_bytes(word ^ (ONES * u64::from(b'"')))
            | zero_bytes(word ^ (ONES * u64::from(b'\\')));
        if found != 0 {
            return Some(8 * number + found.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr2(b'"', b'\\', &bytes[SHORT..]).map(|position| SHORT + position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_found_wherever_it_lies() {
        for length in 0..70 {
            let mut bytes = vec![b'#'; length];
            assert!(!any_byte(&bytes, |byte| byte == b'"'));
            assert_eq!(quote_or_backslash(&bytes), None);
            for position in 0..length {
                bytes[position] = b'"';
                assert!(any_byte(&bytes, |byte| byte == b'"'), "{position} of {length}");
                assert_eq!(quote_or_backslash(&bytes), Some(position));
                bytes[position] = b'#';
            }
        }
    }
}
