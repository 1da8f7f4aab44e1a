//! The secrets that a search has found so far.

use foldhash::HashSet;

use super::copies::MIN_LENGTH;
use super::doubts::{Doubts, doubtful_leaves};
use super::inspected::Inspected;
use super::names::{self, is_plain_word};
use super::policy::Policy;
use super::secret_set::insert;
use crate::json::Value;

#[derive(Default)]
pub struct FoundSecrets {
    /// The secrets whose repeats are hidden.
    pub(super) copied: HashSet<String>,
    /// The hidden texts whose repeats are not.
    pub(super) exact: HashSet<String>,
    pub(super) doubts: Doubts,
    /// The texts of the sensitive outputs.
    pub(super) outputs: HashSet<String>,
    /// The offsets of the entries that have a mark or a secret of their own.
    pub(super) suspects: Vec<u64>,
}

impl FoundSecrets {
    /// Adds the secrets of a resource or an output.
    pub(super) fn add_all(&mut self, inspected: &Inspected<'_>) {
        let masker = inspected.masker;
        let doubtful = doubtful_leaves(inspected);
        for &secret in &masker.copied {
            if doubtful.contains(secret) && is_distinctive(secret) {
                self.doubts.add(secret, inspected.address);
            } else {
                self.add(secret);
            }
            if !masker.is_resource {
                insert(&mut self.outputs, secret);
            }
        }
        let is_all_doubtful = || masker.copied.iter().all(|it| doubtful.contains(it));
        if !masker.is_resource && !inspected.has_unknowns && is_all_doubtful() {
            self.doubts.add_output(masker.copied.iter().copied().filter(|it| is_distinctive(it)));
        }
        let others = masker.hidden_texts().filter(|text| !self.copied.contains(*text));
        others.for_each(|text| insert(&mut self.exact, text));
    }

    /// Adds a variable's value, if it is declared `sensitive` or named like a secret.
    pub fn add_variable(&mut self, policy: &Policy, name: &str, value: Value<'_>, sensitive: bool) {
        let is_named = policy.guesses()
            && names::is_secret(name.as_bytes())
            && value.as_str().is_some_and(names::may_be_secret);
        if sensitive || is_named {
            self.add_leaves(value);
        }
    }

    fn add_leaves(&mut self, value: Value<'_>) {
        value.scalar_text().into_iter().for_each(|text| self.add(text));
        for child in value.written_members().map(|(_, member)| member).chain(value.elements()) {
            self.add_leaves(child);
        }
    }

    fn add(&mut self, secret: &str) {
        insert(if is_distinctive(secret) { &mut self.copied } else { &mut self.exact }, secret);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.copied.is_empty() && self.exact.is_empty() && self.suspects.is_empty()
    }

    pub(super) fn merge(&mut self, more: FoundSecrets) {
        self.copied.extend(more.copied);
        self.exact.extend(more.exact);
        self.doubts.merge(more.doubts);
        self.outputs.extend(more.outputs);
        self.suspects.extend(more.suspects);
    }
}

/// Whether a secret is long and unusual enough to be looked for outside its own resource.
fn is_distinctive(secret: &str) -> bool {
    secret.len() >= MIN_LENGTH && !is_plain_word(secret.trim())
}
