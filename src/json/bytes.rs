//! Looks for kinds of byte in short strings.
//!
//! Names and values are mostly shorter than a vector, where a search spends its time setting up.

/// A set of bytes, as a table: 1 for each member.
pub struct ByteSet([u8; 256]);

impl ByteSet {
    /// Every byte but the ASCII letters and digits and these `others`.
    pub const fn not_alphanumeric_or(mut others: &[u8]) -> ByteSet {
        let (mut set, mut byte) = ([0; 256], 0);
        while byte < 256 {
            set[byte] = !(byte as u8).is_ascii_alphanumeric() as u8;
            byte += 1;
        }
        while let [other, rest @ ..] = others {
            set[*other as usize] = 0;
            others = rest;
        }
        ByteSet(set)
    }

    /// Whether any of `bytes` is in the set.
    #[inline(always)]
    pub fn meets(&self, bytes: &[u8]) -> bool {
        let any = |bytes: &[u8]| {
            bytes.iter().fold(0, |found, &byte| found | self.0[usize::from(byte)]) != 0
        };
        // Eight at a time, with no branch between them. A byte that is tested twice does no harm.
        match bytes.last_chunk::<8>() {
            Some(last) => bytes.as_chunks::<8>().0.iter().any(|word| any(word)) || any(last),
            None => any(bytes),
        }
    }
}

const ONES: u64 = 0x0101_0101_0101_0101;

/// A word whose lowest bit lies in the first byte of `word` that is less than `bound`, if any is.
#[inline(always)]
fn below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7)
}

/// Likewise for the first quote or backslash.
#[inline(always)]
fn quoting(word: u64) -> u64 {
    below(word ^ (ONES * u64::from(b'"')), 1) | below(word ^ (ONES * u64::from(b'\\')), 1)
}

/// The position of the first byte that JSON writes with a backslash.
#[inline(always)]
pub fn first_escaped(bytes: &[u8]) -> Option<usize> {
    let Some(last) = bytes.last_chunk() else {
        return bytes.iter().position(|byte| matches!(byte, ..0x20 | b'"' | b'\\'));
    };
    let find = |start: usize, word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        let found = quoting(word) | below(word, 0x20);
        (found != 0).then(|| start + found.trailing_zeros() as usize / 8)
    };
    let mut words = bytes.as_chunks().0.iter().enumerate();
    words.find_map(|(number, word)| find(8 * number, word)).or_else(|| find(bytes.len() - 8, last))
}

/// The position of the first quote or backslash.
#[inline]
pub fn quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    /// Past this many bytes a call to memchr pays for itself.
    const SHORT: usize = 24;
    let Some(start) = bytes.first_chunk::<SHORT>() else {
        return memchr::memchr2(b'"', b'\\', bytes);
    };
    for (number, word) in start.as_chunks().0.iter().enumerate() {
        let found = quoting(u64::from_le_bytes(*word));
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
        let others = ByteSet::not_alphanumeric_or(b"# \xa2\xff");
        for (length, filler) in (0..70).flat_map(|length| b"# \xa2\xff".map(|byte| (length, byte)))
        {
            let mut bytes = vec![filler; length];
            assert!(!others.meets(&bytes));
            assert_eq!((quote_or_backslash(&bytes), first_escaped(&bytes)), (None, None));
            for (position, byte) in (0..length).flat_map(|at| b"\"\\\0\x1f".map(|byte| (at, byte)))
            {
                bytes[position] = byte;
                assert!(others.meets(&bytes), "{position} of {length}");
                assert_eq!(first_escaped(&bytes), Some(position));
                assert_eq!(quote_or_backslash(&bytes), (byte >= b' ').then_some(position));
                bytes[position] = filler;
            }
        }
    }
}
