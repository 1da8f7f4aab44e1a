//! Turns marked values into printable ones.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;

use super::copies::{Copies, blot_out};
use super::marked::Marked;
use super::marks::Marks;
use super::masked::{HIDDEN, Masked};
use super::names;
use crate::embedded::{Format, MAX_NESTING};
use crate::json::{Kind, Value, push_list, push_parsed, push_string, push_value};
use crate::path::{Pattern, split_list};

/// What the user has said about secrets.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// `--mask`
    pub paths: Vec<Pattern>,
    /// `--show-sensitive`, which only the state tools have.
    pub reveal: bool,
}

impl Rules {
    pub fn new(paths: &[String], reveal: bool) -> Rules {
        // A flat key of an old state may hold a comma, so the whole text counts too.
        let texts =
            paths.iter().flat_map(|path| split_list(path).into_iter().chain([path.as_str()]));
        let texts: std::collections::BTreeSet<&str> = texts.collect();
        Rules { paths: texts.into_iter().map(|path| Pattern::new(path, false)).collect(), reveal }
    }
}

/// The secrets of one resource, or of one document inside it.
pub struct Masker<'a> {
    pub rules: &'a Rules,
    copies: Copies<'a>,
    /// The masker of the resource or document around this one.
    outer: Option<&'a Masker<'a>>,
    /// Whether this masker or an outer one has any copies to look for.
    knows_secrets: bool,
}

/// Writes a string or a key, which is borrowed unless a secret was taken out of it.
#[inline(always)]
fn push_shown(json: &mut String, shown: Cow<'_, str>, within: Marked<'_>, sensitive: &mut bool) {
    match shown {
        Cow::Borrowed(text) => push_parsed(json, text, within.value),
        Cow::Owned(text) => {
            *sensitive = true;
            push_string(json, &text);
        }
    }
}

impl<'a> Masker<'a> {
    pub fn new(rules: &'a Rules, sides: &[&Marks<'a>]) -> Masker<'a> {
        let copies = Copies::of(sides.iter().flat_map(|side| side.secrets()));
        Masker { rules, knows_secrets: !copies.is_empty(), copies, outer: None }
    }

    /// A masker that also knows the secrets of an embedded document.
    pub fn within(&'a self, sides: &[&Marks<'a>]) -> Masker<'a> {
        let inner = Masker::new(self.rules, sides);
        Masker {
            outer: Some(self),
            knows_secrets: self.knows_secrets || inner.knows_secrets,
            ..inner
        }
    }

    /// The value as it may be printed, and whether any of it is secret.
    pub fn show(&self, marked: Marked<'_>) -> (Masked, bool) {
        let capacity = match marked.value.kind() {
            Kind::Null => return (Masked::NULL, marked.is_hidden()),
            Kind::Bool(flag) if !marked.is_unprintable() => {
                return (Masked(Cow::Borrowed(if flag { "true" } else { "false" })), false);
            }
            Kind::String(text) => text.len() + 2,
            _ => 16,
        };
        let (mut json, mut sensitive) = (String::with_capacity(capacity), false);
        self.push(&mut json, marked, &mut sensitive);
        if sensitive && self.rules.reveal {
            json.clear();
            push_value(&mut json, marked.value);
        }
        (Masked(Cow::Owned(json)), sensitive)
    }

    /// A value that a mark on it, above it or on the other side covers. A null stays null.
    pub fn cover(&self, marked: Marked<'_>) -> Masked {
        if marked.value.is_null() {
            return Masked::NULL;
        }
        if !self.rules.reveal {
            return Masked::SENSITIVE;
        }
        let mut json = String::new();
        push_value(&mut json, marked.value);
        Masked(Cow::Owned(json))
    }

    /// An object's attributes. Their names are the provider's, not the user's, so they stay.
    pub fn show_attributes(&self, marked: Marked<'_>) -> Masked {
        if self.rules.reveal || marked.is_unprintable() || !marked.value.is_object() {
            return self.show(marked).0;
        }
        let mut json = String::with_capacity(marked.value.written_length());
        self.push_members(&mut json, marked, &mut false, Cow::Borrowed);
        Masked(Cow::Owned(json))
    }

    /// Most values are plain scalars, which are worth sparing a call.
    #[inline(always)]
    fn push(&self, json: &mut String, marked: Marked<'_>, sensitive: &mut bool) {
        match self.as_is(marked) {
            Some(written) => json.push_str(written),
            None if marked.value.is_null() => json.push_str("null"),
            None => self.push_any(json, marked, sensitive),
        }
    }

    /// A string as the input has it, if it is plain at a glance that it holds no secret. With no
    /// escape it has no quote and no newline, and so no named secret unless it is encoded.
    #[inline(always)]
    fn as_is<'v>(&self, marked: Marked<'v>) -> Option<&'v str> {
        let text = marked.value.as_str()?;
        let may_be_secret =
            self.knows_secrets || marked.is_unprintable() || Format::Base64.may_hold(text);
        marked
            .value
            .as_written(text)
            .filter(|written| !may_be_secret && written.len() == text.len() + 2)
    }

    fn push_any(&self, json: &mut String, marked: Marked<'_>, sensitive: &mut bool) {
        match marked.value.kind() {
            _ if marked.is_unprintable() => {
                *sensitive = true;
                json.push_str(Masked::SENSITIVE.as_json());
            }
            Kind::String(text) => {
                push_shown(json, self.clean(text), marked, sensitive);
            }
            Kind::Array => push_list(json, ['[', ']'], marked.elements(), |json, element| {
                self.push(json, element, sensitive);
            }),
            Kind::Object => {
                self.push_members(json, marked, sensitive, |key| self.without_copies(key))
            }
            Kind::Number(_)
                if self.knows_secrets
                    && marked
                        .value
                        .scalar_text()
                        .is_some_and(|text| !self.copies_in(text).is_empty()) =>
            {
                *sensitive = true;
                json.push_str(Masked::SENSITIVE.as_json());
            }
            Kind::Null | Kind::Bool(_) | Kind::Number(_) => push_value(json, marked.value),
        }
    }

    #[inline]
    fn push_members<'v>(
        &self,
        json: &mut String,
        marked: Marked<'v>,
        sensitive: &mut bool,
        show_key: impl Fn(&'v str) -> Cow<'v, str>,
    ) {
        push_list(json, ['{', '}'], marked.value.members(), |json, (key, member)| {
            push_shown(json, show_key(key), marked, sensitive);
            json.push(':');
            self.push(json, marked.child(member), sensitive);
        });
    }

    /// `text` with each copy of a secret replaced; borrowed if it has none.
    #[inline]
    pub(super) fn without_copies<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.knows_secrets { blot_out(text, self.copies_in(text)) } else { Cow::Borrowed(text) }
    }

    /// Whether the copies in a string can still be found once it is opened as this document. One
    /// that is the document itself, spans its tokens or is a number in it cannot.
    pub fn may_open(&self, text: &str, document: Value<'_>) -> bool {
        let inside = || {
            document
                .descendants()
                .filter_map(Value::as_str)
                .flat_map(|text| self.copies_in(text).into_iter().map(|copy| &text[copy]))
        };
        !self.knows_secrets || {
            let found: HashSet<&str> = inside().collect();
            self.copies_in(text).into_iter().all(|copy| found.contains(&text[copy]))
        }
    }

    fn copies_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.outer.map(|outer| outer.copies_in(text)).unwrap_or_default();
        self.copies.find(text, &mut found);
        found
    }

    /// A string that is printed whole must not give away what the diff would hide on opening it.
    /// Such secrets are replaced where they stand in the text; failing that, all of it is hidden.
    #[inline]
    fn clean<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut buried = Vec::new();
        let Some(format) = self.dig(text, 0, &mut buried).filter(|_| !buried.is_empty()) else {
            return self.without_copies(text);
        };
        let mut copies = self.copies_in(text);
        Copies::of(buried.iter().map(String::as_str)).find(text, &mut copies);
        let blotted = blot_out(text, copies).into_owned();
        buried.clear();
        let still_opens = self.dig_in(format, &blotted, 0, &mut buried);
        Cow::Owned(if still_opens && buried.is_empty() { blotted } else { HIDDEN.to_owned() })
    }

    /// Collects the secrets in the document that `text` holds, and gives its format, unless it
    /// is plain at a glance that there are none.
    #[inline]
    fn dig(&self, text: &str, nesting: usize, buried: &mut Vec<String>) -> Option<Format> {
        Format::ALL.into_iter().find(|&format| {
            nesting < MAX_NESTING
                && format.may_hold(text)
                && (format == Format::Base64 || self.knows_secrets || names::mentions_secret(text))
                && self.dig_in(format, text, nesting, buried)
        })
    }

    fn dig_in(&self, format: Format, text: &str, nesting: usize, buried: &mut Vec<String>) -> bool {
        let look = |document: Value<'_>| {
            let marks = Marks::of_document(document);
            buried.extend(marks.secrets().into_iter().filter(|&s| s != HIDDEN).map(str::to_owned));
            for text in document.descendants().filter_map(Value::as_str) {
                buried.extend(self.copies_in(text).into_iter().map(|copy| text[copy].to_owned()));
                self.dig(text, nesting + 1, buried);
            }
            Some(())
        };
        format.open(text, look).is_some()
    }
}
