//! Finds the places where one of a few dozen words may start, 64 bytes at a time.
//!
//! The words are sorted into eight groups, one for each bit of a byte. For each of a word's first
//! four bytes, two tables say which groups allow its low half and its high half there. A shuffle
//! looks up a whole vector of halves at once. A place passes if one group allows all eight halves,
//! so the caller must still compare the word. The tables are constants, and cost nothing at start-up.

use super::BLOCK;

/// How many bytes of each word are looked at.
const WIDTH: usize = 4;

/// A block, and the bytes after it that a word which starts in it may reach.
type Window = [u8; BLOCK + WIDTH - 1];

pub struct Sieve {
    low: [[u8; 16]; WIDTH],
    high: [[u8; 16]; WIDTH],
}

impl Sieve {
    /// A sieve for these words, whose letters may have either case.
    pub const fn new(groups: [&[&[u8]]; 8]) -> Sieve {
        let mut sieve = Sieve { low: [[0; 16]; WIDTH], high: [[0; 16]; WIDTH] };
        let mut group = 0;
        while group < groups.len() {
            let mut words = groups[group];
            while let [word, rest @ ..] = words {
                sieve.add(word, 1 << group);
                words = rest;
            }
            group += 1;
        }
        sieve
    }

    /// Like [`Sieve::new`], for words that are dealt out to the groups in turn.
    pub const fn of_texts(mut lists: &[&[&str]]) -> Sieve {
        let (mut sieve, mut group) = (Sieve::new([&[]; 8]), 1_u8);
        while let [list, others @ ..] = lists {
            let mut words = *list;
            while let [word, rest @ ..] = words {
                sieve.add(word.as_bytes(), group);
                (words, group) = (rest, group.rotate_left(1));
            }
            lists = others;
        }
        sieve
    }

    const fn add(&mut self, word: &[u8], group: u8) {
        let mut step = 0;
        while step < WIDTH * 256 {
            let (position, byte) = (step / 256, step as u8);
            if position >= word.len() || byte.eq_ignore_ascii_case(&word[position]) {
                self.low[position][byte as usize % 16] |= group;
                self.high[position][byte as usize / 16] |= group;
            }
            step += 1;
        }
    }

    /// Whether `test` holds at any place where a word may start. The places come in order.
    #[inline]
    pub fn any(&self, bytes: &[u8], mut test: impl FnMut(usize) -> bool) -> bool {
        let mut start = 0;
        while let Some((block, mut places)) = self.next_block(bytes, start) {
            while places != 0 {
                let place = block + places.trailing_zeros() as usize;
                if place < bytes.len() && test(place) {
                    return true;
                }
                places &= places - 1;
            }
            start = block + BLOCK;
        }
        false
    }

    /// The first block from `start` on in which a word may start, and one bit for each such place in it.
    fn next_block(&self, bytes: &[u8], start: usize) -> Option<(usize, u64)> {
        #[cfg(target_arch = "x86_64")]
        if super::x86::has_avx512() {
            // SAFETY: the processor has the feature that `x86::next_block_avx512` enables.
            return unsafe { x86::next_block_avx512(self, bytes, start) };
        }
        self.narrow(bytes, start)
    }

    /// [`Sieve::next_block`] with vectors of at most 32 bytes.
    fn narrow(&self, bytes: &[u8], start: usize) -> Option<(usize, u64)> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature that `x86::next_block` enables.
            return unsafe { x86::next_block(self, bytes, start) };
        }
        #[cfg(target_arch = "aarch64")]
        if std::arch::is_aarch64_feature_detected!("neon") {
            // SAFETY: the processor has the feature that `neon::next_block` enables.
            return unsafe { neon::next_block(self, bytes, start) };
        }
        self.plain(bytes, start)
    }

    /// [`Sieve::next_block`] one byte at a time.
    fn plain(&self, bytes: &[u8], start: usize) -> Option<(usize, u64)> {
        by_blocks(bytes, start, |window| {
            let passes = window.windows(WIDTH).map(|word| {
                let groups = word.iter().enumerate().map(|(position, &byte)| {
                    self.low[position][usize::from(byte % 16)]
                        & self.high[position][usize::from(byte / 16)]
                });
                groups.fold(u8::MAX, |all, groups| all & groups) != 0
            });
            passes.rev().fold(0, |places, passes| places << 1 | u64::from(passes))
        })
    }
}

#[inline(always)]
fn by_blocks(
    bytes: &[u8],
    mut start: usize,
    sift: impl Fn(&Window) -> u64,
) -> Option<(usize, u64)> {
    let mut rest = bytes.get(start..)?;
    while let Some(window) = rest.first_chunk() {
        let places = sift(window);
        if places != 0 {
            return Some((start, places));
        }
        (start, rest) = (start + BLOCK, &rest[BLOCK..]);
    }
    // No word is shorter than three bytes, so none starts past the first block of what is left.
    let mut last: Window = [0; _];
    last[..rest.len()].copy_from_slice(rest);
    Some((start, sift(&last))).filter(|&(_, places)| places != 0)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Sieve, WIDTH, Window, by_blocks};

    #[inline]
    #[target_feature(enable = "sse2")]
    fn table(halves: &[u8; 16]) -> __m128i {
        // SAFETY: the load covers the 16 bytes exactly, and needs no alignment.
        unsafe { _mm_loadu_si128(halves.as_ptr().cast()) }
    }

    #[target_feature(enable = "avx512bw")]
    pub fn next_block_avx512(sieve: &Sieve, bytes: &[u8], start: usize) -> Option<(usize, u64)> {
        by_blocks(bytes, start, |window| {
            let mut groups = _mm512_set1_epi8(-1);
            for position in 0..WIDTH {
                // SAFETY: a window has 64 bytes from each of its first `WIDTH` places on.
                let block = unsafe { _mm512_loadu_si512(window.as_ptr().add(position).cast()) };
                let look_up = |halves: &[u8; 16], bytes: __m512i| {
                    let half = _mm512_and_si512(bytes, _mm512_set1_epi8(15));
                    _mm512_shuffle_epi8(_mm512_broadcast_i32x4(table(halves)), half)
                };
                let low = look_up(&sieve.low[position], block);
                let high = look_up(&sieve.high[position], _mm512_srli_epi16::<4>(block));
                groups = _mm512_and_si512(groups, _mm512_and_si512(low, high));
            }
            _mm512_test_epi8_mask(groups, groups)
        })
    }

    #[target_feature(enable = "avx2")]
    pub fn next_block(sieve: &Sieve, bytes: &[u8], start: usize) -> Option<(usize, u64)> {
        let sift = |window: &Window, offset: usize| {
            let mut groups = _mm256_set1_epi8(-1);
            for position in 0..WIDTH {
                let bytes = &window[offset + position..][..32];
                // SAFETY: the load covers those 32 bytes exactly, and needs no alignment.
                let block = unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) };
                let look_up = |halves: &[u8; 16], bytes: __m256i| {
                    let half = _mm256_and_si256(bytes, _mm256_set1_epi8(15));
                    _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table(halves)), half)
                };
                let low = look_up(&sieve.low[position], block);
                let high = look_up(&sieve.high[position], _mm256_srli_epi16::<4>(block));
                groups = _mm256_and_si256(groups, _mm256_and_si256(low, high));
            }
            let misses = _mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256()));
            u64::from(!misses.cast_unsigned())
        };
        by_blocks(bytes, start, |window| sift(window, 0) | sift(window, 32) << 32)
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use super::{Sieve, WIDTH, Window, by_blocks};

    #[target_feature(enable = "neon")]
    pub fn next_block(sieve: &Sieve, bytes: &[u8], start: usize) -> Option<(usize, u64)> {
        // SAFETY: the load covers the slice's 16 bytes exactly, and needs no alignment.
        let load = |bytes: &[u8]| unsafe { vld1q_u8(bytes[..16].as_ptr()) };
        let sift = |window: &Window, offset: usize| {
            let mut groups = vdupq_n_u8(u8::MAX);
            for position in 0..WIDTH {
                let block = load(&window[offset + position..]);
                let low = vqtbl1q_u8(load(&sieve.low[position]), vandq_u8(block, vdupq_n_u8(15)));
                let high = vqtbl1q_u8(load(&sieve.high[position]), vshrq_n_u8::<4>(block));
                groups = vandq_u8(groups, vandq_u8(low, high));
            }
            // Each lane that passes keeps its own bit, and the sum of eight lanes gathers those bits.
            let bits = load(&[1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128]);
            let passed = vandq_u8(vtstq_u8(groups, groups), bits);
            u64::from(vaddv_u8(vget_low_u8(passed)))
                | u64::from(vaddv_u8(vget_high_u8(passed))) << 8
        };
        by_blocks(bytes, start, |window| {
            [0, 16, 32, 48]
                .iter()
                .fold(0, |places, &offset| places | sift(window, offset) << offset)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_finds_each_word_wherever_it_lies() {
        let words: [&[u8]; 4] = [b"key", b"token", b"://", b"\xa5Value"];
        let sieve = Sieve::new([&words[..2], &[], &[], &words[2..3], &[], &[], &[], &words[3..]]);
        for word in [&b"KeY"[..], b"TOKEN", b"://", b"\xa5value"] {
            for (before, after) in (0..140).flat_map(|before| [0, 1, 70].map(|it| (before, it))) {
                let bytes = [&vec![b'~'; before], word, &vec![b'~'; after]].concat();
                let mut places = Vec::new();
                assert!(!sieve.any(&bytes, |place| {
                    places.push(place);
                    false
                }));
                assert_eq!(places, [before]);
                for next_block in [Sieve::next_block, Sieve::narrow] {
                    assert_eq!(next_block(&sieve, &bytes, 0), sieve.plain(&bytes, 0));
                }
            }
        }
    }
}
