//! The entry point: works out which parts of a change or an object are secret.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;

use super::copies::{Copies, blot_out};
use super::marked::Marked;
use super::marks::Marks;
use super::policy::Policy;
use super::share::share_marks;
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
}

/// Whose values they are.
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
    copies: Copies<'a>,
    /// The masker of what lies around this one, whose secrets count here too.
    outer: Option<&'a Masker<'a>>,
    /// Whether this masker or an outer one has any copies to look for.
    pub(super) knows_secrets: bool,
    budget: Budget,
}

impl<'a> Masker<'a> {
    /// A stored object is a change with only its second side. Unless `marks_are_whole`, as in a
    /// plan of Terraform 0.15 or later, names have to tell what is secret.
    pub fn new(
        policy: &'a Policy,
        subject: Subject<'_>,
        sides: [Side<'a>; 2],
        marks_are_whole: bool,
    ) -> Masker<'a> {
        let [mut before, mut after] = sides.map(|side| Marks::new(side.value));
        before.declare(sides[0].mask, &mut after);
        after.declare(sides[1].mask, &mut before);
        let resource_type = if let Subject::Resource(name) = subject { name } else { "" };
        let mut budget = Budget::default();
        for (marks, side) in [(&mut before, sides[0]), (&mut after, sides[1])] {
            marks.declare_paths(side.paths);
            if !marks_are_whole {
                marks.guess(resource_type);
            }
            if let Subject::Output(name) = subject {
                marks.flag_output(name, side.is_flagged, !marks_are_whole, &policy.paths);
            }
            marks.hide_matches(&policy.paths, subject.root(), &budget);
        }
        // The search and the diff open the same documents, so each gets a whole budget.
        budget = Budget::default();
        share_marks(&mut before, &mut after);
        before.inherit(resource_type);
        after.inherit(resource_type);
        let copies = Copies::of(before.secrets().into_iter().chain(after.secrets()));
        before.withhold(sides[0].withheld, &mut after);
        after.withhold(sides[1].withheld, &mut before);
        Masker {
            policy,
            sides: [before, after],
            knows_secrets: !copies.is_empty(),
            copies,
            outer: None,
            budget,
        }
    }

    /// The masker for the documents that one of this masker's strings holds, at `path`.
    pub fn within(&'a self, documents: [Option<Value<'a>>; 2], path: Option<&str>) -> Masker<'a> {
        let [mut before, mut after] = documents.map(|document| {
            let mut marks = Marks::of_document(document);
            path.into_iter()
                .for_each(|path| marks.hide_matches(&self.policy.paths, path, self.budget()));
            marks
        });
        share_marks(&mut before, &mut after);
        let copies = Copies::of(before.secrets().into_iter().chain(after.secrets()));
        let knows_secrets = self.knows_secrets || !copies.is_empty();
        Masker {
            policy: self.policy,
            sides: [before, after],
            copies,
            outer: Some(self),
            knows_secrets,
            budget: Budget::default(),
        }
    }

    /// The values before and after, with their marks.
    pub fn roots(&self) -> [Option<Marked<'_>>; 2] {
        self.sides.each_ref().map(Marks::root)
    }

    /// What is left of the resource's budget for opening documents.
    pub fn budget(&self) -> &Budget {
        self.outer.map_or(&self.budget, Masker::budget)
    }

    /// `text` with each copy of a secret replaced; borrowed if it has none.
    #[inline]
    pub(super) fn without_copies<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.knows_secrets { blot_out(text, self.copies_in(text)) } else { Cow::Borrowed(text) }
    }

    /// Whether the copies in a string can still be found once it is opened as this document. One
    /// that is the document itself, spans its tokens or is a number in it cannot.
    pub fn may_open(&self, text: &str, document: Value<'_>) -> bool {
        if !self.knows_secrets {
            return true;
        }
        let mut found: HashSet<&str> = HashSet::default();
        for string in document.descendants().filter_map(Value::as_str) {
            found.extend(self.copies_in(string).into_iter().map(|copy| &string[copy]));
        }
        self.copies_in(text).into_iter().all(|copy| found.contains(&text[copy]))
    }

    pub(super) fn copies_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.outer.map(|outer| outer.copies_in(text)).unwrap_or_default();
        self.copies.find(text, &mut found);
        found
    }
}
