//! Documents inside strings: JSON, YAML and base64, each opened as a value.
//!
//! The diff goes on inside them, and the mask looks there for secrets.

mod budget;
mod yaml;

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;

pub use budget::Budget;
pub use yaml::ScalarSpelling;

use crate::json::{ByteSet, Document, Parser, Value};

/// The longest text that is opened as a document.
const MAX_SIZE: usize = 16 << 20;
/// How many documents deep anything looks.
pub const MAX_NESTING: usize = 4;
/// Shorter words decode to text by accident.
const MIN_BASE64: usize = 8;
const NOT_BASE64: ByteSet = ByteSet::not_alphanumeric_or(b"+/=");
const GZIP: &[u8] = &[0x1f, 0x8b];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EmbeddedFormat {
    Json,
    Yaml,
    Base64,
}

impl EmbeddedFormat {
    pub const ALL: [EmbeddedFormat; 3] =
        [EmbeddedFormat::Json, EmbeddedFormat::Base64, EmbeddedFormat::Yaml];

    /// The step of a path that enters such a document.
    pub fn step(self) -> &'static str {
        match self {
            EmbeddedFormat::Json => "{json}",
            EmbeddedFormat::Yaml => "{yaml}",
            EmbeddedFormat::Base64 => "{base64}",
        }
    }

    /// A quick test that most strings fail.
    #[inline(always)]
    pub fn may_hold(self, text: &str) -> bool {
        text.len() <= MAX_SIZE
            && match self {
                EmbeddedFormat::Json => {
                    matches!(text.trim_ascii_start().as_bytes(), [b'{' | b'[', ..])
                }
                EmbeddedFormat::Yaml => memchr::memchr(b'\n', text.as_bytes()).is_some(),
                EmbeddedFormat::Base64 => text.len().is_multiple_of(4) && starts_like_base64(text),
            }
    }

    /// Whether opening `text` may bring words to light that it does not spell out: it is base64, or a
    /// document with escapes or base64 in it.
    pub fn may_hide_words(text: &str) -> bool {
        EmbeddedFormat::Base64.may_hold(text)
            || (EmbeddedFormat::Json.may_hold(text) || EmbeddedFormat::Yaml.may_hold(text))
                && (text.contains('\\') || EmbeddedFormat::holds_base64(text))
    }

    /// Whether any word of `text` may be base64.
    pub fn holds_base64(text: &str) -> bool {
        let (bytes, mut end) = (text.as_bytes(), 0);
        while let Some(start) = next_long_word(bytes, end) {
            end = start + MIN_BASE64;
            end += bytes[end..].iter().take_while(|&&byte| !NOT_BASE64.has(byte)).count();
            // The word may follow an escape such as `\n`, whose letter is no part of it.
            let start = start + usize::from(bytes[..start].ends_with(b"\\"));
            if EmbeddedFormat::Base64.may_hold(&text[start..end]) {
                return true;
            }
        }
        false
    }

    /// Calls `look` with the document that `text` holds in this format, if it holds one.
    /// The text inside base64 is one string.
    pub fn open<T>(
        self,
        text: &str,
        budget: &Budget,
        look: impl FnOnce(Value<'_>) -> Option<T>,
    ) -> Option<T> {
        let json = match self {
            _ if !self.may_hold(text) => return None,
            EmbeddedFormat::Json => Cow::Borrowed(text),
            EmbeddedFormat::Yaml => Cow::Owned(yaml::to_json(text, budget)?),
            EmbeddedFormat::Base64 => {
                return look(Document::of_string(&decode_base64(text, budget)?).root());
            }
        };
        Parser::with(|parser| look(parser.parse_text(&json).ok()?.root()))
    }

    /// What two texts in this format differ in that their decoded values do not show.
    pub fn compare_spelling(self, before: &str, after: &str, budget: &Budget) -> ScalarSpelling {
        match self {
            EmbeddedFormat::Json => ScalarSpelling::default(),
            EmbeddedFormat::Yaml => yaml::compare_spelling(before, after, budget),
            EmbeddedFormat::Base64 => {
                // This is how the first bytes of gzip read in base64.
                let frame_differs = before.starts_with("H4s") != after.starts_with("H4s");
                ScalarSpelling { frame_differs, ..ScalarSpelling::default() }
            }
        }
    }
}

/// The first place from `start` on where [`MIN_BASE64`] digits follow each other. The search looks at
/// that many bytes at once, and goes on after the last of them that is no digit.
fn next_long_word(bytes: &[u8], mut start: usize) -> Option<usize> {
    loop {
        let window = bytes.get(start..)?.first_chunk::<MIN_BASE64>()?;
        let others =
            window.iter().fold(0_u32, |bits, &it| bits << 1 | u32::from(NOT_BASE64.has(it)));
        if others == 0 {
            return Some(start);
        }
        start += MIN_BASE64 - others.trailing_zeros() as usize;
    }
}

/// Whether the text is of base64's alphabet, and its start decodes to text or to gzip.
#[inline]
fn starts_like_base64(text: &str) -> bool {
    let Some(start) = text.as_bytes().first_chunk::<MIN_BASE64>() else { return false };
    // From `g` to `v` the first digit gives a byte that only continues a character, which rules out most words.
    !(b'g'..=b'v').contains(&start[0])
        && may_start_text(start)
        && are_digits(text.trim_end_matches('=').as_bytes())
}

fn are_digits(bytes: &[u8]) -> bool {
    // Without a branch for each byte, this is checked many bytes at a time.
    let is_digit = |it: u8| {
        ((it | 0x20).wrapping_sub(b'a') < 26) | (it.wrapping_sub(b'/') < 11) | (it == b'+')
    };
    bytes.chunks(64).all(|chunk| chunk.iter().fold(true, |all, &it| all & is_digit(it)))
}

/// Whether these digits may spell the start of text or of gzip. Nearly every word of a plan is asked
/// this, and a decoder would take longer to set up than this takes in all.
#[inline]
fn may_start_text(digits: &[u8; MIN_BASE64]) -> bool {
    const NO_DIGIT: u8 = 64;
    const VALUES: [u8; 256] = {
        let (alphabet, mut values, mut value) = (
            b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
            [NO_DIGIT; 256],
            0,
        );
        while value < alphabet.len() {
            values[alphabet[value] as usize] = value as u8;
            value += 1;
        }
        values[b'=' as usize] = 0;
        values
    };
    let (mut all, mut any) = (0_u64, 0);
    for &digit in digits {
        let value = VALUES[usize::from(digit)];
        (all, any) = (all << 6 | u64::from(value), any | value);
    }
    if any & NO_DIGIT != 0 {
        return false;
    }
    let [_, _, bytes @ ..] = all.to_be_bytes();
    // The top two bits of a byte are 0b10 if it continues a character, and 0b11 if it starts a longer one.
    let bits =
        u64::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3], bytes[4], bytes[5], 0, 0]);
    let high = bits & 0x8080_8080_8080;
    let (leads, continues) = (high & bits << 1, high & !(bits << 1));
    let is_ordered =
        continues & !(high << 8) == 0 && (leads << 8) & 0x8080_8080_8080 & !continues == 0;
    bytes.starts_with(GZIP)
        || is_ordered
            && str::from_utf8(&bytes).err().is_none_or(|error| error.error_len().is_none())
}

fn decode_base64(text: &str, budget: &Budget) -> Option<String> {
    let mut bytes = STANDARD.decode(text).ok()?;
    if bytes.starts_with(GZIP) {
        let zipped = std::mem::take(&mut bytes);
        let inflated =
            MultiGzDecoder::new(&zipped[..]).take(budget.left() as u64 + 1).read_to_end(&mut bytes);
        budget.spend(bytes.len()).and(inflated.ok())?;
    }
    let is_text = |byte: &u8| !byte.is_ascii_control() || b"\t\n\r\x1b".contains(byte);
    bytes.iter().all(is_text).then(|| String::from_utf8(bytes).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_base64_of_any_text_may_be_base64() {
        let letters = ['a', 'Z', '#', '\n', '~', 'é', '€', '😀'];
        for number in 0..letters.len().pow(3) {
            let start = [number % 8, number / 8 % 8, number / 64].map(|it| letters[it]);
            let text = String::from_iter(start) + "text";
            assert!(EmbeddedFormat::Base64.may_hold(&STANDARD.encode(&text)), "{text}");
        }
        assert!(!["Resource", "SERVICE=accounts"].into_iter().any(starts_like_base64));
    }
}
