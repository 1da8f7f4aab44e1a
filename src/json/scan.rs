//! Finds the bracket that closes an object or an array, 64 bytes at a time.
//!
//! Each block becomes four bit masks: quotes, backslashes, opening and closing brackets. A little
//! arithmetic on them drops escaped quotes and whatever lies inside strings, and what remains is
//! counted. Nothing else is checked, not even that `[` is closed by `]`.
//!
//! This is the only module with `unsafe`. [`Scanner::plain`] is the twin that the others must match.

// The path holds also when this file is compiled by itself, to be tested on another processor.
#[path = "scan/sieve.rs"]
pub mod sieve;

const BLOCK: usize = 64;

/// How far into a container the scan has come. It may be fed in pieces of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanner {
    depth: u64,
    in_string: bool,
    escaped: bool,
}

/// One bit for each byte of a block, the first byte lowest.
#[derive(Default)]
struct Classes {
    quotes: u64,
    backslashes: u64,
    opening: u64,
    closing: u64,
}

impl Scanner {
    /// A scanner that has just passed an opening bracket.
    pub const OPENED: Scanner = Scanner { depth: 1, in_string: false, escaped: false };

    /// How many of `bytes` belong to the container, if it closes among them.
    #[inline]
    pub fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if x86::has_avx512() {
            // SAFETY: the processor has every feature that `x86::find_end_avx512` enables.
            return unsafe { x86::find_end_avx512(self, bytes) };
        }
        self.narrow(bytes)
    }

    /// [`Scanner::find_end`] with vectors of at most 32 bytes.
    fn narrow(&mut self, bytes: &[u8]) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        if x86::has_basics() {
            // SAFETY: the processor has every feature that `x86::find_end` enables.
            return unsafe { x86::find_end(self, bytes) };
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            // SAFETY: the processor has the feature that `neon::find_end` enables.
            return unsafe { neon::find_end(self, bytes) };
        }
        self.portable(bytes)
    }

    /// [`Scanner::find_end`] for any processor, eight bytes to a word.
    pub fn portable(&mut self, bytes: &[u8]) -> Option<usize> {
        self.by_blocks(bytes, classify_words, prefix_xor)
    }

    /// [`Scanner::find_end`] one byte at a time.
    pub fn plain(&mut self, bytes: &[u8]) -> Option<usize> {
        for (position, &byte) in bytes.iter().enumerate() {
            let escaped = std::mem::take(&mut self.escaped);
            match byte {
                b'\\' => self.escaped = !escaped,
                b'"' if !escaped => self.in_string = !self.in_string,
                b'{' | b'[' if !self.in_string => self.depth += 1,
                b'}' | b']' if !self.in_string => {
                    if self.depth == 1 {
                        return Some(position + 1);
                    }
                    self.depth -= 1;
                }
                _ => {}
            }
        }
        None
    }

    #[inline(always)]
    fn by_blocks(
        &mut self,
        bytes: &[u8],
        classify: impl Fn(&[u8; BLOCK]) -> Classes,
        prefix_xor: impl Fn(u64) -> u64,
    ) -> Option<usize> {
        let (blocks, rest) = bytes.as_chunks::<BLOCK>();
        let mut depth = self.depth;
        let mut escape_carry = u64::from(self.escaped);
        let mut string_carry = u64::from(self.in_string).wrapping_neg();
        for (number, block) in blocks.iter().enumerate() {
            let classes = classify(block);
            let mut quotes = classes.quotes;
            if classes.backslashes | escape_carry != 0 {
                quotes &= !escaped_bytes(classes.backslashes, &mut escape_carry);
            }
            let strings = prefix_xor(quotes) ^ string_carry;
            string_carry = (strings >> 63).wrapping_neg();
            let (opening, closing) = (classes.opening & !strings, classes.closing & !strings);
            if let Some(position) = count_brackets(&mut depth, opening, closing) {
                return Some(number * BLOCK + position + 1);
            }
        }
        *self = Scanner { depth, in_string: string_carry != 0, escaped: escape_carry != 0 };
        self.plain(rest).map(|end| blocks.len() * BLOCK + end)
    }
}

/// One bit for each of 16 bytes that JSON writes with a backslash, the first byte lowest.
#[inline(always)]
pub fn needing_escapes(bytes: &[u8; 16]) -> u32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    return unsafe { x86::needing_escapes(bytes) };
    #[cfg(not(target_arch = "x86_64"))]
    needing_escapes_plain(bytes)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn needing_escapes_plain(bytes: &[u8; 16]) -> u32 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, byte| bits << 1 | u32::from(matches!(byte, ..0x20 | b'"' | b'\\')))
}

/// Finds the end of a string with many escapes, such as a policy. `bytes` must not start in the middle of
/// an escape. If the quote is not in their whole blocks, the error says how many bytes to pass over,
/// which includes the second byte of an escape that the last block starts.
#[inline(never)]
pub fn closing_quote(bytes: &[u8]) -> Result<usize, usize> {
    let (blocks, mut carry) = (bytes.as_chunks::<BLOCK>().0, 0);
    for (number, block) in blocks.iter().enumerate() {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE2.
        let Classes { quotes, backslashes, .. } = unsafe { x86::classify_in_string(block) };
        #[cfg(not(target_arch = "x86_64"))]
        let Classes { quotes, backslashes, .. } = classify_words(block);
        let quotes = quotes & !escaped_bytes(backslashes, &mut carry);
        if quotes != 0 {
            return Ok(number * BLOCK + quotes.trailing_zeros() as usize);
        }
    }
    Err(blocks.len() * BLOCK + carry as usize)
}

/// Whether all 16 bytes are ASCII letters, digits, `_` or `-`.
#[inline(always)]
pub fn are_of_word(bytes: &[u8; 16]) -> bool {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE2.
    return unsafe { x86::are_of_word(bytes) };
    #[cfg(not(target_arch = "x86_64"))]
    are_of_word_plain(bytes)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn are_of_word_plain(bytes: &[u8; 16]) -> bool {
    bytes
        .iter()
        .fold(true, |all, byte| all & (byte.is_ascii_alphanumeric() | matches!(byte, b'_' | b'-')))
}

/// The bytes that follow a run of backslashes of odd length. `carry` is 1 if the next block's
/// first byte does.
#[inline(always)]
fn escaped_bytes(backslashes: u64, carry: &mut u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;

    let backslashes = backslashes & !*carry;
    let starts = backslashes & !(backslashes << 1);
    // Adding a run's first bit to the run leaves one bit, just past its end. The run is odd
    // if that bit and the first lie at positions of different parity.
    let past_even = backslashes.wrapping_add(starts & EVEN) & !backslashes;
    let (sum, spills) = backslashes.overflowing_add(starts & !EVEN);
    let past_odd = sum & !backslashes;
    (past_even & !EVEN) | (past_odd & EVEN) | std::mem::replace(carry, u64::from(spills))
}

/// Applies one block's brackets to `depth`, or gives the position at which it falls to zero.
#[inline(always)]
fn count_brackets(depth: &mut u64, opening: u64, closing: u64) -> Option<usize> {
    // Plans are full of `{}` and `[]`, which cannot end anything.
    let empty = opening & (closing >> 1);
    let (opening, closing) = (opening & !empty, closing & !(empty << 1));
    let closes = u64::from(closing.count_ones());
    if closes >= *depth {
        let (mut unseen, mut closed) = (closing, 0);
        // With its test at the top, the compiler would first ask of every block whether it has a closing bracket.
        loop {
            closed += 1;
            let earlier = (unseen - 1) & !unseen;
            if *depth + u64::from((opening & earlier).count_ones()) == closed {
                return Some(unseen.trailing_zeros() as usize);
            }
            unseen &= unseen - 1;
            if unseen == 0 {
                break;
            }
        }
    }
    *depth = *depth + u64::from(opening.count_ones()) - closes;
    None
}

/// Each bit becomes the parity of the bits up to and including it.
#[inline(always)]
fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
}

/// Setting this bit turns `[` into `{` and `]` into `}`, and nothing else into either.
const CURLY: u8 = 0x20;

#[inline(always)]
fn classify_words(block: &[u8; BLOCK]) -> Classes {
    const ONES: u64 = 0x0101_0101_0101_0101;
    const LOW: u64 = ONES * 0x7f;
    let equal = |word: u64, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        let zero_bytes = !(((difference & LOW) + LOW) | difference | LOW);
        // The multiplication gathers the eight flags in the top byte.
        (zero_bytes >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    let mut classes = Classes::default();
    for (number, word) in block.as_chunks::<8>().0.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let curly = word | (ONES * u64::from(CURLY));
        classes.quotes |= equal(word, b'"') << (8 * number);
        classes.backslashes |= equal(word, b'\\') << (8 * number);
        classes.opening |= equal(curly, b'{') << (8 * number);
        classes.closing |= equal(curly, b'}') << (8 * number);
    }
    classes
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::sync::LazyLock;

    use super::{BLOCK, CURLY, Classes, Scanner};

    /// Asking for VBMI2 too leaves out the early processors that slow their clock for AVX-512.
    #[inline]
    pub fn has_avx512() -> bool {
        static HAS: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx512vbmi2")
                && is_x86_feature_detected!("avx512bw")
                && has_basics()
        });
        *HAS
    }

    #[inline]
    pub fn has_basics() -> bool {
        static HAS: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("pclmulqdq")
                && is_x86_feature_detected!("popcnt")
                && is_x86_feature_detected!("bmi1")
        });
        *HAS
    }

    #[inline]
    #[target_feature(enable = "sse2")]
    pub fn needing_escapes(bytes: &[u8; 16]) -> u32 {
        // SAFETY: the load covers the 16 bytes exactly, and needs no alignment.
        let bytes = unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) };
        let equal = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte.cast_signed()));
        let controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes);
        _mm_movemask_epi8(_mm_or_si128(_mm_or_si128(equal(b'"'), equal(b'\\')), controls))
            .cast_unsigned()
    }

    /// Only the quotes and the backslashes.
    #[inline]
    #[target_feature(enable = "sse2")]
    pub fn classify_in_string(block: &[u8; BLOCK]) -> Classes {
        let mut classes = Classes::default();
        for (number, bytes) in block.as_chunks::<16>().0.iter().enumerate() {
            // SAFETY: the load covers the 16 bytes exactly, and needs no alignment.
            let bytes = unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) };
            let equal = |byte: u8| {
                let bits =
                    _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte.cast_signed())));
                u64::from(bits.cast_unsigned()) << (16 * number)
            };
            classes.quotes |= equal(b'"');
            classes.backslashes |= equal(b'\\');
        }
        classes
    }

    #[inline]
    #[target_feature(enable = "sse2")]
    pub fn are_of_word(bytes: &[u8; 16]) -> bool {
        // SAFETY: the load covers the 16 bytes exactly, and needs no alignment.
        let bytes = unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) };
        let all = |byte: u8| _mm_set1_epi8(byte.cast_signed());
        // The sum moves a range to the least signed values, so that one comparison tests both its ends.
        let within = |bytes: __m128i, first: u8, count: u8| {
            _mm_cmplt_epi8(_mm_add_epi8(bytes, all(0x80 - first)), all(0x80 + count))
        };
        let alphanumeric =
            _mm_or_si128(within(_mm_or_si128(bytes, all(0x20)), b'a', 26), within(bytes, b'0', 10));
        let others =
            _mm_or_si128(_mm_cmpeq_epi8(bytes, all(b'_')), _mm_cmpeq_epi8(bytes, all(b'-')));
        _mm_movemask_epi8(_mm_or_si128(alphanumeric, others)) == 0xffff
    }

    #[target_feature(enable = "avx512bw,pclmulqdq,popcnt,bmi1")]
    pub fn find_end_avx512(scanner: &mut Scanner, bytes: &[u8]) -> Option<usize> {
        let classify = |block: &[u8; BLOCK]| {
            // SAFETY: the load covers the block's 64 bytes exactly, and needs no alignment.
            let block = unsafe { _mm512_loadu_si512(block.as_ptr().cast()) };
            let curly = _mm512_or_si512(block, _mm512_set1_epi8(CURLY.cast_signed()));
            let equal = |bytes: __m512i, byte: u8| {
                _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte.cast_signed()))
            };
            Classes {
                quotes: equal(block, b'"'),
                backslashes: equal(block, b'\\'),
                opening: equal(curly, b'{'),
                closing: equal(curly, b'}'),
            }
        };
        scanner.by_blocks(bytes, classify, |bits| prefix_xor(bits))
    }

    #[target_feature(enable = "avx2,pclmulqdq,popcnt,bmi1")]
    pub fn find_end(scanner: &mut Scanner, bytes: &[u8]) -> Option<usize> {
        scanner.by_blocks(bytes, |block| classify(block), |bits| prefix_xor(bits))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn classify(block: &[u8; BLOCK]) -> Classes {
        let start: *const __m256i = block.as_ptr().cast();
        // SAFETY: the two loads cover the block's 64 bytes exactly, and need no alignment.
        let (low, high) = unsafe { (_mm256_loadu_si256(start), _mm256_loadu_si256(start.add(1))) };
        let equal = |low: __m256i, high: __m256i, byte: u8| {
            let byte = _mm256_set1_epi8(byte.cast_signed());
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, byte)).cast_unsigned();
            let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, byte)).cast_unsigned();
            u64::from(low) | u64::from(high) << 32
        };
        let curly = _mm256_set1_epi8(CURLY.cast_signed());
        let (curly_low, curly_high) = (_mm256_or_si256(low, curly), _mm256_or_si256(high, curly));
        Classes {
            quotes: equal(low, high, b'"'),
            backslashes: equal(low, high, b'\\'),
            opening: equal(curly_low, curly_high, b'{'),
            closing: equal(curly_low, curly_high, b'}'),
        }
    }

    /// A carry-less multiplication by all ones is a prefix XOR.
    #[inline]
    #[target_feature(enable = "pclmulqdq")]
    fn prefix_xor(bits: u64) -> u64 {
        let bits = _mm_set_epi64x(0, bits.cast_signed());
        _mm_cvtsi128_si64(_mm_clmulepi64_si128(bits, _mm_set1_epi8(-1), 0)).cast_unsigned()
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use super::{BLOCK, CURLY, Classes, Scanner, prefix_xor};

    #[target_feature(enable = "neon")]
    pub fn find_end(scanner: &mut Scanner, bytes: &[u8]) -> Option<usize> {
        scanner.by_blocks(bytes, |block| classify(block), prefix_xor)
    }

    #[inline]
    #[target_feature(enable = "neon")]
    fn classify(block: &[u8; BLOCK]) -> Classes {
        // SAFETY: the load covers the block's 64 bytes exactly, and needs no alignment.
        let uint8x16x4_t(a, b, c, d) = unsafe { vld4q_u8(block.as_ptr()) };
        // The load deals the bytes out like cards, so each lane of the four vectors holds four
        // neighbours. Shifts gather their flags into a nibble, and pairs of nibbles into a byte.
        let equal = |lanes: [uint8x16_t; 4], byte: u8| {
            let [a, b, c, d] = lanes.map(|lane| vceqq_u8(lane, vdupq_n_u8(byte)));
            let nibbles = vsriq_n_u8::<2>(vsriq_n_u8::<1>(d, c), vsriq_n_u8::<1>(b, a));
            let twice = vreinterpretq_u16_u8(vsriq_n_u8::<4>(nibbles, nibbles));
            vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(twice)))
        };
        let lanes = [a, b, c, d];
        let curly = lanes.map(|lane| vorrq_u8(lane, vdupq_n_u8(CURLY)));
        Classes {
            quotes: equal(lanes, b'"'),
            backslashes: equal(lanes, b'\\'),
            opening: equal(curly, b'{'),
            closing: equal(curly, b'}'),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_needs_an_escape_where_the_plain_twin_says() {
        for first in 0..=u8::MAX {
            let bytes = std::array::from_fn(|position| first.wrapping_add(position as u8));
            assert_eq!(needing_escapes(&bytes), needing_escapes_plain(&bytes));
        }
        assert_eq!(needing_escapes(b"\"a\\ \n~~~~~~~~~~\0"), 0b1000_0000_0001_0101);
    }

    #[test]
    fn each_byte_is_of_a_word_where_the_plain_twin_says() {
        for byte in 0..=u8::MAX {
            let mut bytes = *b"azAZ09_-azAZ09_-";
            bytes[usize::from(byte % 16)] = byte;
            assert_eq!(are_of_word(&bytes), are_of_word_plain(&bytes), "{byte}");
        }
        assert!(are_of_word(b"azAZ09_-azAZ09_-") && !are_of_word(b"azAZ09_-azAZ09_."));
    }

    #[test]
    fn a_string_ends_at_its_first_quote_that_is_not_escaped() {
        for (before, backslashes) in (0..130).flat_map(|before| (0..4).map(move |it| (before, it)))
        {
            let mut bytes = [vec![b'a'; before], vec![b'\\'; backslashes], vec![b'"'; 2]].concat();
            bytes.resize(3 * BLOCK, b'a');
            let end = before + backslashes + backslashes % 2;
            assert_eq!(closing_quote(&bytes), Ok(end));
            // An escape that the first block cuts in two is passed whole.
            let is_cut = (before..before + backslashes).step_by(2).any(|it| it == BLOCK - 1);
            let expected = if end < BLOCK { Ok(end) } else { Err(BLOCK + usize::from(is_cut)) };
            assert_eq!(closing_quote(&bytes[..2 * BLOCK - 1]), expected);
        }
    }

    #[test]
    fn every_path_matches_the_plain_twin_at_every_cut() {
        let alphabets: [&[u8]; 4] =
            [b"\"\\{}[]a", b"\\\\\\\\\\\\\"[[]", b"[[[{{]}\"aaaa\xdb\xfd;=", b"{[]}{}[[\x5c\x7c"];
        // This file is also compiled by itself, for aarch64, so it draws its own random numbers.
        let mut seed = 1_u64;
        let mut below = |bound: usize| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            (seed >> 33) as usize % bound
        };
        let mut ended = 0;
        for round in 0..400 {
            let alphabet = alphabets[round % alphabets.len()];
            let bytes: Vec<u8> = (0..260).map(|_| alphabet[below(alphabet.len())]).collect();
            let start = Scanner { depth: 1 + below(11) as u64, ..Scanner::OPENED };
            let mut twin = start;
            let expected = twin.plain(&bytes);
            ended += usize::from(expected.is_some_and(|end| end > BLOCK));
            for scan in [Scanner::find_end, Scanner::narrow, Scanner::portable] {
                for cut in 0..bytes.len() {
                    let mut scanner = start;
                    let found = scan(&mut scanner, &bytes[..cut])
                        .or_else(|| scan(&mut scanner, &bytes[cut..]).map(|end| cut + end));
                    assert_eq!(found, expected, "round {round}, cut at {cut}");
                    assert!(expected.is_some() || scanner == twin, "round {round}, cut at {cut}");
                }
            }
        }
        assert!(ended > 10, "only {ended} inputs closed past the first block");
    }
}
