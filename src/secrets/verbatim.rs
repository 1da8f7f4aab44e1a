//! Writes an object that has no secret of its own straight from its text, unless it repeats another's.

use std::borrow::Cow;

use super::masker::Masker;
use crate::embedded::EmbeddedFormat;
use crate::json::{Compacted, Vetting};

impl Masker<'_> {
    /// Writes the attributes that `json` starts with, if the masked writer would hide nothing in them,
    /// and gives their length. The search must have found that they have no mark and no sign.
    /// `is_refused` names the pairs of neighbouring keys that the caller cannot have copied.
    pub fn push_verbatim(
        &self,
        out: &mut Compacted,
        json: &str,
        is_refused: impl Fn(&[u8], &str) -> bool,
    ) -> Option<usize> {
        json.starts_with('{')
            .then(|| out.push(json, &NothingHidden { masker: self, is_refused }))?
    }
}

struct NothingHidden<'a, F> {
    masker: &'a Masker<'a>,
    is_refused: F,
}

impl<F: Fn(&[u8], &str) -> bool> Vetting for NothingHidden<'_, F> {
    #[inline(always)]
    fn allows_key(&self, key: &str, previous: &[u8]) -> bool {
        !(self.is_refused)(previous, key) && !self.masker.holds_secret(key)
    }

    #[inline(always)]
    fn allows_string(&self, text: &str, has_escapes: bool) -> bool {
        if has_escapes || EmbeddedFormat::Base64.may_hold(text) {
            matches!(self.masker.clean(text, None), Cow::Borrowed(_))
        } else {
            !self.masker.holds_secret(text)
        }
    }

    fn allows_number(&self, text: &str) -> bool {
        !self.masker.holds_secret(text)
    }
}
