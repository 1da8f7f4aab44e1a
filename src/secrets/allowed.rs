//! The allow-list for what has no marks, as variables and constants: a text survives only if the
//! plan shows it in clear anyway.

use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;

use super::masker::Masker;
use super::names;
use super::printable::SENSITIVE;
use crate::json::{Kind, Value, push_list, push_string, push_value};

/// The texts that are in question, and for each whether the plan has shown it. Any thread may tell.
#[derive(Default)]
pub struct AllowList {
    texts: HashMap<String, AtomicBool>,
}

impl AllowList {
    /// Puts each string, key and number of `value` in question.
    pub fn ask(&mut self, value: Value<'_>) {
        for text in value.descendants().filter_map(Value::scalar_text) {
            self.texts.entry(text.to_owned()).or_default();
        }
    }

    #[inline]
    pub(super) fn note_shown(&self, text: &str) {
        // Threads that only read a flag do not contend for it.
        if let Some(flag) = self.texts.get(text).filter(|flag| !flag.load(Ordering::Relaxed)) {
            flag.store(true, Ordering::Relaxed);
        }
    }

    /// A password of `postgres` must not survive because an engine is called that too.
    fn allows(&self, text: &str, masker: &Masker<'_>) -> bool {
        let is_shown = self.texts.get(text).is_some_and(|flag| flag.load(Ordering::Relaxed));
        text.is_empty() || is_shown && !masker.hides(text)
    }

    /// Writes the value that is given to `name`, with a placeholder for each part that may not survive.
    pub fn push(&self, out: &mut String, name: &str, value: Value<'_>, masker: &Masker<'_>) {
        // A write-only value is nowhere else in a plan, so no mark can tell of it.
        let is_named = name.ends_with("_wo")
            || masker.policy.guesses()
                && names::is_secret(name.as_bytes())
                && value.scalar_text().is_some_and(names::may_be_secret);
        let survives = match value.kind() {
            Kind::Null => true,
            _ if is_named => false,
            Kind::Object => value.members().all(|(key, _)| self.allows(key, masker)),
            _ => value.scalar_text().is_none_or(|text| self.allows(text, masker)),
        };
        match value.kind() {
            _ if !survives => out.push_str(SENSITIVE),
            Kind::Array => push_list(out, ['[', ']'], value.elements(), |out, element| {
                self.push(out, name, element, masker)
            }),
            Kind::Object => push_list(out, ['{', '}'], value.members(), |out, (key, member)| {
                push_string(out, key);
                out.push(':');
                self.push(out, key, member, masker);
            }),
            _ => push_value(out, value),
        }
    }
}
