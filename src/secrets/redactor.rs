//! Writes the values of one entry for a plan's masked copy, in the shape that Terraform gave them.
//!
//! A row hides both sides alike and says beside them that they differ. A copy has only its values
//! to say so, and so a new secret that differs gets a placeholder of its own.

use std::borrow::Cow;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::allowed::AllowList;
use super::copies::{CHANGED, HIDDEN};
use super::marked::Marked;
use super::masker::Masker;
use super::printable::SENSITIVE;
use crate::json::{Kind, Value, join, push_list, push_parsed, push_string, push_value};
use crate::pairing::{List, Pairing};

pub struct Redactor<'a> {
    masker: &'a Masker<'a>,
    /// It is told of each text that is written in clear.
    allowed: Option<&'a AllowList>,
    /// What each key that holds a secret is written as, and how many keys read like each text.
    aliases: HashMap<String, String>,
    namesakes: HashMap<String, usize>,
}

/// What a value is compared with.
#[derive(Clone, Copy)]
enum Old<'a> {
    /// It is the old value itself, or equals that, or its whole resource is new.
    Same,
    Missing,
    Value(Marked<'a>),
}

impl<'a> Redactor<'a> {
    pub fn new(masker: &'a Masker<'a>, allowed: Option<&'a AllowList>) -> Redactor<'a> {
        Redactor { masker, allowed, aliases: HashMap::default(), namesakes: HashMap::default() }
    }

    /// Writes the old value for side 0, and for side 1 the new one, with its `unknown` mask.
    pub fn push_side(&mut self, out: &mut String, side: usize, unknown: Option<Value<'_>>) {
        let roots = self.masker.roots();
        let Some(root) = roots[side] else { return out.push_str("null") };
        let old = roots[0].filter(|old| side == 1 && !old.value.is_null());
        let unknown = unknown.filter(|mask| side == 1 && mask.holds_true());
        self.push(out, root, old.map_or(Old::Same, Old::Value), unknown, self.masker.is_resource);
    }

    fn push(
        &mut self,
        out: &mut String,
        new: Marked<'_>,
        old: Old<'_>,
        unknown: Option<Value<'_>>,
        is_resource: bool,
    ) {
        let value = new.value;
        let old = match old {
            Old::Value(old) if unknown.is_none() && old.value.is_identical(value) => Old::Same,
            old => old,
        };
        let differs = || match old {
            Old::Same => false,
            Old::Missing => true,
            Old::Value(old) => unknown.is_some() || !old.value.equals(value),
        };
        let hide = |out: &mut String| push_string(out, if differs() { CHANGED } else { HIDDEN });
        match value.kind() {
            Kind::Null => out.push_str("null"),
            // To fill a blank would make a change of what no tool lists as one.
            _ if new.is_unprintable() && (unknown.is_some() || !value.is_blank()) => hide(out),
            Kind::Bool(_) => push_value(out, value),
            Kind::Number(_) => match value.scalar_text_in(&mut itoa::Buffer::new()) {
                Some(text) if self.masker.holds_secret(text) => hide(out),
                text => {
                    self.note_shown(text.unwrap_or_default());
                    push_value(out, value);
                }
            },
            Kind::String(text) => {
                let old_text = match old {
                    Old::Same => None,
                    Old::Missing => Some(""),
                    Old::Value(old) => Some(old.value.as_str().unwrap_or_default()),
                };
                match self.masker.clean(text, old_text) {
                    Cow::Borrowed(_) => {
                        self.note_shown(text);
                        push_parsed(out, text, value);
                    }
                    Cow::Owned(new)
                        if old_text.is_some_and(|old| self.masker.clean(old, None) == new) =>
                    {
                        push_string(out, &new.replacen(HIDDEN, CHANGED, 1))
                    }
                    Cow::Owned(new) => push_string(out, &new),
                }
            }
            Kind::Array => self.push_elements(out, new, old, unknown),
            Kind::Object if matches!(old, Old::Same) && unknown.is_none() => {
                push_list(out, ['{', '}'], value.members(), |out, (key, member)| {
                    self.push_key(out, key, value, is_resource);
                    self.push(out, new.child(member), Old::Same, None, false);
                })
            }
            Kind::Object => {
                let before = if let Old::Value(old) = old { Some(old) } else { None };
                let members = join([Some(value), before.map(|it| it.value), unknown])
                    .filter_map(|(key, [member, twin, mask])| Some((key, member?, twin, mask)));
                push_list(out, ['{', '}'], members, |out, (key, member, twin, mask)| {
                    self.push_key(out, key, value, is_resource);
                    let mask = mask.filter(|mask| mask.holds_true());
                    self.push(out, new.child(member), old.below(twin), mask, false);
                })
            }
        }
    }

    fn push_elements(
        &mut self,
        out: &mut String,
        new: Marked<'_>,
        old: Old<'_>,
        unknown: Option<Value<'_>>,
    ) {
        let mut twins = Vec::new();
        if let Old::Value(old) = old {
            let lists = [List::new(Some(old.value), None), List::new(Some(new.value), unknown)];
            let label = Marked::label_of([Some(old), Some(new)]);
            let pairing = Pairing::new(&lists[0], &lists[1], label);
            for ((index, &twin), element) in pairing.old_of.iter().enumerate().zip(new.elements()) {
                // Placeholders that swap places would read as no change at all.
                let moves = !pairing.reordered.is_empty() && element.is_hidden();
                twins.push(twin.and_then(|twin| lists[0].get(if moves { index } else { twin })));
            }
        }
        let (mut twins, mut masks) =
            (twins.into_iter(), unknown.into_iter().flat_map(Value::elements));
        push_list(out, ['[', ']'], new.elements(), |out, element| {
            let mask = masks.next().filter(|mask| mask.holds_true());
            self.push(out, element, old.below(twins.next().flatten()), mask, false);
        });
    }

    /// An attribute's name is never hidden: if `password` were, that would show it to be the password.
    #[inline]
    fn push_key(&mut self, out: &mut String, key: &str, within: Value<'_>, is_attribute: bool) {
        match if is_attribute { None } else { self.alias(key) } {
            Some(alias) => push_string(out, alias),
            None => {
                if !is_attribute {
                    self.note_shown(key);
                }
                push_parsed(out, key, within);
            }
        }
        out.push(':');
    }

    /// What to write for a key that holds a secret. Keys that would read alike are numbered.
    #[inline]
    fn alias(&mut self, key: &str) -> Option<&str> {
        let Cow::Owned(blotted) = self.masker.without_copies(key) else { return None };
        Some(self.aliases.entry(key.to_owned()).or_insert_with(|| {
            let count = self.namesakes.entry(blotted.clone()).or_default();
            *count += 1;
            if *count == 1 { blotted } else { format!("{blotted} {count}") }
        }))
    }

    #[inline]
    fn note_shown(&self, text: &str) {
        if let Some(allowed) = self.allowed {
            allowed.note_shown(text);
        }
    }

    /// Writes a mask of one side, such as `after_unknown`. It ends where the value is hidden, for
    /// the keys below that are secret. There a mask that `marks` stays true if any of it is.
    pub fn push_mask(&mut self, out: &mut String, mask: Value<'_>, side: usize, marks: bool) {
        let allowed = self.allowed.take();
        let root = self.masker.roots()[side];
        self.push_mask_below(out, mask, root, marks, self.masker.is_resource);
        self.allowed = allowed;
    }

    fn push_mask_below(
        &mut self,
        out: &mut String,
        mask: Value<'_>,
        value: Option<Marked<'_>>,
        marks: bool,
        is_resource: bool,
    ) {
        let value = value.filter(|value| value.holds_marks());
        let is_hidden = value.is_some_and(Marked::is_unprintable);
        if mask.is_object() && !is_hidden {
            let members = join([Some(mask), value.map(|it| it.value)])
                .filter_map(|(key, [mask, member])| Some((key, mask?, member)));
            push_list(out, ['{', '}'], members, |out, (key, below, member)| {
                self.push_key(out, key, mask, is_resource);
                let member = value.zip(member).map(|(value, member)| value.child(member));
                self.push_mask_below(out, below, member, marks, false);
            });
        } else if mask.is_array() && !is_hidden {
            let mut elements = value.into_iter().flat_map(Marked::elements);
            push_list(out, ['[', ']'], mask.elements(), |out, below| {
                self.push_mask_below(out, below, elements.next(), marks, false)
            });
        } else {
            let holds = if marks { mask.holds_true() } else { mask.is_true() };
            out.push_str(if holds { "true" } else { "false" });
        }
    }

    /// Writes `replace_paths`. Each stops at a hidden value.
    pub fn push_paths(&mut self, out: &mut String, paths: Value<'_>) {
        let mut stops = HashSet::default();
        self.masker.roots().into_iter().flatten().for_each(|root| find_stops(root, 0, &mut stops));
        push_list(out, ['[', ']'], paths.elements(), |out, path| {
            let (mut place, mut is_first) = (0, true);
            let steps = path.elements().take_while(|step| {
                let here = std::mem::take(&mut place);
                place = extend(here, step.as_str(), step.as_index());
                !stops.contains(&here) && step.scalar_text().is_some()
            });
            push_list(out, ['[', ']'], steps, |out, step| {
                let key = step.as_str().filter(|_| !std::mem::take(&mut is_first));
                match key.and_then(|key| self.alias(key)) {
                    Some(alias) => push_string(out, alias),
                    None => push_value(out, step),
                }
            });
        });
    }

    /// Writes a value that has no marks, such as an identity or a check's message, less the secrets
    /// that are known. With `clear`, a string survives only if that JSON has it too.
    pub fn push_unmarked(&mut self, out: &mut String, value: Value<'_>, clear: Option<&str>) {
        match value.kind() {
            Kind::Array => push_list(out, ['[', ']'], value.elements(), |out, element| {
                self.push_unmarked(out, element, clear)
            }),
            Kind::Object => push_list(out, ['{', '}'], value.members(), |out, (key, member)| {
                self.push_key(out, key, value, false);
                self.push_unmarked(out, member, clear);
            }),
            Kind::String(text) => {
                let start = out.len();
                push_string(out, &self.masker.clean_unmarked(text));
                if !text.is_empty() && clear.is_some_and(|clear| !clear.contains(&out[start..])) {
                    out.replace_range(start.., SENSITIVE);
                }
            }
            _ if value.scalar_text().is_some_and(|it| self.masker.holds_secret(it)) => {
                out.push_str(SENSITIVE)
            }
            _ => push_value(out, value),
        }
    }
}

impl<'a> Old<'a> {
    fn below(self, twin: Option<Value<'a>>) -> Old<'a> {
        match (self, twin) {
            (Old::Same, _) => Old::Same,
            (Old::Value(parent), Some(twin)) => Old::Value(parent.child(twin)),
            _ => Old::Missing,
        }
    }
}

/// Writes a field that identifies, such as an address or a list of actions, as it is. No such
/// field is an object, so nothing can be carried along in one.
pub fn push_label(out: &mut String, label: Value<'_>) {
    if label.descendants().any(Value::is_object) {
        out.push_str(SENSITIVE)
    } else {
        push_value(out, label)
    }
}

/// The hash of a path with one more step. Hashes that collide cut a path short, and leak nothing.
fn extend(path: u64, key: Option<&str>, index: Option<usize>) -> u64 {
    FixedState::default().hash_one((path, key, index))
}

fn find_stops(marked: Marked<'_>, path: u64, stops: &mut HashSet<u64>) {
    if marked.is_unprintable() {
        stops.insert(path);
    } else if marked.holds_marks() {
        for (key, member) in marked.value.written_members() {
            find_stops(marked.child(member), extend(path, Some(key), None), stops);
        }
        for (index, element) in marked.elements().enumerate() {
            find_stops(element, extend(path, None, Some(index)), stops);
        }
    }
}
