//! Looks for kinds of byte in short strings.
//!
//! Names and values are mostly shorter than a vector, where a search spends its time setting up.

/// A set of bytes, as a table: 1 for each member.
pub struct ByteSet([u8; 256]);

impl ByteSet {
    pub const CONTROL: ByteSet = ByteSet([0; 256]).with_range(0, 0x1f);
    /// What JSON writes with a backslash.
    pub const ESCAPED: ByteSet = ByteSet::CONTROL.with(b"\"\\");

    /// Every byte but the ASCII letters and digits and these `others`.
    pub const fn not_alphanumeric_or(others: &[u8]) -> ByteSet {
        let mut set = ByteSet([0; 256])
            .with_range(b'a', b'z')
            .with_range(b'A', b'Z')
            .with_range(b'0', b'9')
            .with(others);
        let mut byte = 0;
        while byte < 256 {
            set.0[byte] ^= 1;
            byte += 1;
        }
        set
    }

    const fn with_range(mut self, mut first: u8, last: u8) -> ByteSet {
        while first <= last {
            self.0[first as usize] = 1;
            first += 1;
        }
        self
    }

    const fn with(mut self, mut bytes: &[u8]) -> ByteSet {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] = 1;
            bytes = rest;
        }
        self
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
            assert!(!ByteSet::ESCAPED.meets(&bytes));
            assert_eq!(quote_or_backslash(&bytes), None);
            for position in 0..length {
                bytes[position] = b'"';
                assert!(ByteSet::ESCAPED.meets(&bytes), "{position} of {length}");
                assert_eq!(quote_or_backslash(&bytes), Some(position));
                bytes[position] = b'#';
            }
        }
    }
}
