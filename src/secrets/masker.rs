//! The entry point: works out which parts of a change or an object are secret.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashSet;

use super::copies::{Copies, MIN_LENGTH, Occurrence, blot_out};
use super::marked::Marked;
use super::marks::Marks;
use super::policy::Policy;
use super::secret_set::{KnownSecrets, SecretSet};
use super::share::{follow_moves, open_secrets, share_marks};
use super::{names, shapes};
use crate::embedded::Budget;
use crate::json::Value;

/// One side of a change, or one stored object, with all that Terraform says of its secrets.
#[derive(Clone, Copy, Default)]
pub struct Side<'a> {
    pub value: Option<Value<'a>>,
    /// A mask such as `after_sensitive`.
    pub mask: Option<Value<'a>>,
    /// A raw state's `sensitive_attributes`.
    pub paths: Option<Value<'a>>,
    /// A mask of the values whose marks may be missing. They are hidden, but their copies are not.
    pub withheld: Option<Value<'a>>,
    /// Whether it is an output that is declared sensitive.
    pub is_flagged: bool,
    /// Whether the value's bytes are already known to have no sign of a secret.
    pub lacks_signs: bool,
}

impl Side<'_> {
    /// Whether it is known to have no mark and no sign of a secret, as most sides are.
    #[inline]
    fn is_bare(&self) -> bool {
        (self.lacks_signs || self.value.is_none())
            && self.mask.is_none()
            && self.paths.is_none()
            && self.withheld.is_none()
    }
}

/// Which side of a change.
#[derive(Clone, Copy, PartialEq)]
pub enum ChangeSide {
    Before,
    After,
}

/// The resource or output that some values belong to.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A resource of this type.
    Resource(&'a str),
    /// The output of this name.
    Output(&'a str),
}

impl Subject<'_> {
    /// The path of the values themselves.
    pub fn root(self) -> &'static str {
        if let Subject::Output(_) = self { "value" } else { "" }
    }
}

/// The secrets of one resource or output, or of a document inside it.
pub struct Masker<'a> {
    pub policy: &'a Policy,
    sides: [Marks<'a>; 2],
    pub is_resource: bool,
    /// The secrets whose copies are hidden too, less those that `known` finds anyway.
    pub(super) copied: Vec<&'a str>,
    /// Their spellings, which are worked out only if some text is shown.
    copies: OnceCell<Copies>,
    /// The secrets of the whole plan or state.
    known: &'a [Arc<SecretSet>],
    /// Whether any string has a secret of a known shape, so that each must be searched for those.
    finds_shapes: bool,
    /// Whether any mask was given, though it may lead to no value.
    has_masks: bool,
    /// The masker of what lies around this one, whose secrets count here too.
    outer: Option<&'a Masker<'a>>,
    /// Whether this masker or an outer one has anything to look for in a text.
    pub(super) knows_secrets: bool,
    /// No shorter text can hold a secret.
    shortest: usize,
    budget: Budget,
}

impl<'a> Masker<'a> {
    /// A stored object is a change with only its second side. Unless `marks_are_whole`, as in a
    /// plan of Terraform 0.15 or later, names count even under `--marks-only`.
    pub fn new(
        policy: &'a Policy,
        subject: Subject<'_>,
        sides: [Side<'a>; 2],
        marks_are_whole: bool,
    ) -> Masker<'a> {
        let [mut before, mut after] = [Marks::new(sides[0].value), Marks::new(sides[1].value)];
        if sides.iter().all(Side::is_bare)
            && matches!(subject, Subject::Resource(name) if !policy.suspects(name))
        {
            return Masker::of_marks(policy, [before, after], [false; 2], Vec::new(), None, true);
        }
        before.declare(sides[0].mask, &mut after);
        after.declare(sides[1].mask, &mut before);
        if after.marks_a_gap {
            follow_moves(&mut before, &after, sides[1].mask);
        }
        let resource_type = if let Subject::Resource(name) = subject { Some(name) } else { None };
        let type_name = resource_type.unwrap_or_default();
        // The search and the diff open the same documents, so each gets a whole budget.
        let budget = Budget::default();
        let uses_names = policy.guesses() || !marks_are_whole;
        let has_signs = if uses_names { signs_in(sides, policy) } else { [false; 2] };
        for (side, marks) in [&mut before, &mut after].into_iter().enumerate() {
            marks.declare_paths(sides[side].paths);
            if uses_names {
                marks.guess(type_name, has_signs[side], policy);
            }
            if let Subject::Output(name) = subject {
                marks.flag_output(name, sides[side].is_flagged, uses_names, &policy.paths);
            }
            marks.hide_matches(policy, subject.root(), &budget);
        }
        share_marks(&mut before, &mut after);
        before.inherit(type_name);
        after.inherit(type_name);
        let mut copied = before.secrets();
        copied.extend(after.secrets());
        if !copied.is_empty() {
            before.spare_plain_parameter(type_name, &mut copied);
            after.spare_plain_parameter(type_name, &mut copied);
        }
        before.withhold(sides[0].withheld, &mut after);
        after.withhold(sides[1].withheld, &mut before);
        let (marks, is_resource) = ([before, after], resource_type.is_some());
        let mut masker = Masker::of_marks(policy, marks, has_signs, copied, None, is_resource);
        masker.has_masks = sides.iter().any(|it| it.mask.or(it.withheld).is_some());
        masker
    }

    /// The masker for the documents that one of this masker's strings holds, at `path`.
    pub fn within(&'a self, documents: [Option<Value<'a>>; 2], path: Option<&str>) -> Masker<'a> {
        let [mut before, mut after] = documents.map(|document| {
            let mut marks = Marks::of_document(document, self.policy.guesses());
            path.into_iter().for_each(|path| marks.hide_matches(self.policy, path, self.budget()));
            marks
        });
        share_marks(&mut before, &mut after);
        let mut copied = before.secrets();
        copied.extend(after.secrets());
        let has_signs =
            signs_in(documents.map(|value| Side { value, ..Side::default() }), self.policy);
        Masker::of_marks(self.policy, [before, after], has_signs, copied, Some(self), false)
    }

    /// Adds the rules that look at text: shapes, copies and `--mask-value`.
    #[inline(always)]
    fn of_marks(
        policy: &'a Policy,
        mut sides: [Marks<'a>; 2],
        has_signs: [bool; 2],
        mut copied: Vec<&'a str>,
        outer: Option<&'a Masker<'a>>,
        is_resource: bool,
    ) -> Masker<'a> {
        let mut finds_shapes = outer.is_some_and(|outer| outer.finds_shapes);
        if policy.opens_secrets {
            let [before, after] = &mut sides;
            open_secrets(before, after);
            copied.clear();
        } else if policy.guesses() {
            for (marks, _) in sides.iter().zip(has_signs).filter(|(_, has_signs)| *has_signs) {
                finds_shapes |= marks.value().is_some_and(|root| find_shapes(root, &mut copied));
            }
        }
        let mut masker = Masker {
            policy,
            sides,
            is_resource,
            copied,
            copies: OnceCell::new(),
            known: &[],
            finds_shapes,
            has_masks: false,
            outer,
            knows_secrets: false,
            shortest: 0,
            budget: Budget::default(),
        };
        masker.find_shortest();
        masker
    }

    fn find_shortest(&mut self) {
        let own = match self.copied.iter().any(|secret| secret.len() >= MIN_LENGTH) {
            _ if self.finds_shapes || !self.policy.values.is_empty() || self.policy.is_plain => 0,
            true => MIN_LENGTH,
            false => usize::MAX,
        };
        let others = self.known.iter().filter_map(|it| it.copies.shortest);
        self.shortest = others.chain(self.outer.map(|it| it.shortest)).fold(own, usize::min);
        self.knows_secrets = self.shortest < usize::MAX;
    }

    /// The masker for the texts of a plan that belong to no resource.
    pub fn of_plan(policy: &'a Policy, known: &'a KnownSecrets) -> Masker<'a> {
        Masker::new(policy, Subject::Resource(""), Default::default(), true).knowing(known)
    }

    /// This masker, hiding the copies of its whole plan's or state's secrets too.
    pub fn knowing(mut self, known: &'a KnownSecrets) -> Masker<'a> {
        if !known.0.is_empty() {
            self.copied.retain(|secret| !known.0.iter().any(|set| set.has_copies_of(secret)));
            self.known = &known.0;
            self.find_shortest();
        }
        self
    }

    /// True if the values would be shown alike had they been ruled out by their bytes.
    pub fn finds_nothing(&self) -> bool {
        let Policy { paths, reveal, is_plain, .. } = self.policy;
        !(self.has_masks || self.finds_shapes || *reveal || *is_plain)
            && paths.is_empty()
            && !self.roots().into_iter().flatten().any(Marked::holds_marks)
    }

    fn copies(&self) -> &Copies {
        self.copies.get_or_init(|| Copies::of(self.copied.iter().copied()))
    }

    /// Hides on one side, and so on both, what another section of the plan hides of the same values.
    pub fn add_mask(&mut self, side: ChangeSide, mask: Value<'_>) {
        let [before, after] = &mut self.sides;
        match side {
            ChangeSide::Before => before.withhold(Some(mask), after),
            ChangeSide::After => after.withhold(Some(mask), before),
        }
        share_marks(before, after);
    }

    /// The text of every string and number that is hidden, whether or not its copies are.
    pub(super) fn hidden_texts(&self) -> impl Iterator<Item = &'a str> {
        self.sides.iter().flat_map(Marks::secrets)
    }

    /// The values before and after, with their marks.
    #[inline]
    pub fn roots(&self) -> [Option<Marked<'_>>; 2] {
        [self.sides[0].root(), self.sides[1].root()]
    }

    /// What is left of the resource's budget for opening documents.
    pub fn budget(&self) -> &Budget {
        self.outer.map_or(&self.budget, Masker::budget)
    }

    /// `text` with each copy of a secret replaced; borrowed if it has none.
    #[inline]
    pub fn without_copies<'t>(&self, text: &'t str) -> Cow<'t, str> {
        blot_out(text, self.secrets_in(text), None)
    }

    /// Whether the copies in a string can still be found once it is opened as this document. One
    /// that is the document itself, spans its tokens or is a number in it cannot.
    pub fn may_open(&self, text: &str, document: Value<'_>) -> bool {
        let (mut outside, mut inside) = (Vec::new(), Vec::new());
        if self.knows_secrets {
            self.find_known(text, &mut outside);
        }
        if outside.is_empty() {
            return true;
        }
        for string in document.descendants().filter_map(Value::as_str) {
            self.find_known(string, &mut inside);
        }
        let inside: HashSet<u64> = inside.iter().map(|copy| copy.secret).collect();
        outside.iter().all(|copy| inside.contains(&copy.secret))
    }

    /// Whether YAML may spell any known secret otherwise, with no escape.
    pub(super) fn knows_foldable(&self) -> bool {
        self.copies().has_foldable
            || self.known.iter().any(|set| set.copies.has_foldable)
            || self.outer.is_some_and(Masker::knows_foldable)
    }

    #[inline(always)]
    pub fn holds_secret(&self, text: &str) -> bool {
        text.len() >= self.shortest && !self.secrets_in(text).is_empty()
    }

    /// Whether the plan hides a value that is just this text, or a part of it.
    pub(super) fn hides(&self, text: &str) -> bool {
        self.known.iter().any(|set| set.hides(text)) || self.holds_secret(text)
    }

    #[inline]
    pub(super) fn secrets_in(&self, text: &str) -> Vec<Occurrence> {
        let mut found = Vec::new();
        if text.len() >= self.shortest {
            self.find_known(text, &mut found);
        }
        if self.finds_shapes {
            shapes::find(text, |range| found.push(Occurrence::of(text, range)));
        }
        found
    }

    /// Adds the copies in `text`, and what `--mask-value` matches.
    #[inline]
    pub(super) fn find_known(&self, text: &str, found: &mut Vec<Occurrence>) {
        let mut next = Some(self);
        while let Some(masker) = next {
            if !masker.copied.is_empty() {
                masker.copies().find(text, found);
            }
            masker.known.iter().for_each(|set| set.copies.find(text, found));
            next = masker.outer;
        }
        for pattern in &self.policy.values {
            let matches = pattern.find_iter(text).filter(|it| !it.is_empty());
            found.extend(matches.map(|it| Occurrence::of(text, it.range())));
        }
    }
}

/// Whether any string below `root` has a secret of a known shape. Adds those whose copies are worth searching for.
fn find_shapes<'a>(root: Value<'a>, copied: &mut Vec<&'a str>) -> bool {
    let mut finds_any = false;
    root.holds_string(|text| {
        shapes::find(text, |range| {
            finds_any = true;
            copied.extend(Some(&text[range]).filter(|secret| !names::is_plain_word(secret)));
        });
        false
    });
    finds_any
}

/// For each side, false if its bytes show that it has no secret-like name and no shape.
fn signs_in(sides: [Side<'_>; 2], policy: &Policy) -> [bool; 2] {
    let mut searched: Option<(&[u8], bool)> = None;
    sides.map(|side| {
        let Some(root) = side.value.filter(|root| !side.lacks_signs && !root.is_null()) else {
            return false;
        };
        // Both sides of a saved change lie in the same bytes.
        root.bytes_of_strings().is_none_or(|bytes| match searched {
            Some((earlier, answer)) if std::ptr::eq(earlier, bytes) => answer,
            _ => searched.insert((bytes, policy.sees_signs(bytes))).1,
        })
    })
}
