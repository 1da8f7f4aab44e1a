//! Fills a resource row from the two sides of a change, whether a plan or two states give them.

use super::action::Action;
use super::resource::Resource;
use crate::diff::{self, Attribute, Digest, Sides, digest};
use crate::json::{Value, join};
use crate::mask::{Marked, Marks, Masked, Masker, Rules, Trail};
use crate::path::PathTree;

/// The values of one resource or output, before and after, with all their marks.
pub struct Compared<'a> {
    sides: [Marks<'a>; 2],
    masker: Masker<'a>,
    /// The path of the values themselves.
    root: &'static str,
    pub unknown: Option<Value<'a>>,
    pub replace_paths: Option<Value<'a>>,
}

impl<'a> Compared<'a> {
    /// Adds to the marks that each side came with those that follow from them and from `rules`.
    pub fn new(mut sides: [Marks<'a>; 2], resource: &Resource, rules: &'a Rules) -> Compared<'a> {
        let root = if resource.mode == "output" { "value" } else { "" };
        for side in &mut sides {
            match &resource.name {
                Some(name) if !root.is_empty() => side.hide_matches_in_output(&rules.paths, name),
                _ => side.hide_matches(&rules.paths, root),
            }
        }
        let [before, after] = &mut sides;
        diff::share_marks(before, after);
        for side in &mut sides {
            side.inherit(resource.resource_type.as_deref().unwrap_or_default());
        }
        let masker = Masker::new(rules, &[&sides[0], &sides[1]]);
        Compared { sides, masker, root, unknown: None, replace_paths: None }
    }

    fn roots(&self) -> [Option<Marked<'_>>; 2] {
        self.sides.each_ref().map(Marks::root)
    }

    /// Sets the fields that people know a resource by, and its replace paths.
    pub fn describe(&self, resource: &mut Resource) {
        let paths = self.replace_paths.into_iter().flat_map(Value::elements);
        resource.replace_paths =
            paths.map(|path| Trail::spell(path, self.roots(), &self.masker)).collect();
        if !self.root.is_empty() {
            return;
        }
        const NAMES: [&str; 5] = ["name", "resource_group_name", "location", "region", "id"];
        let [before, after] =
            self.roots().map(|root| root.map(|root| (root, root.value.pick(NAMES))));
        let [name, group, location, region, id] = std::array::from_fn(|field| {
            let mut sides = [after, before].into_iter().flatten();
            sides.find_map(|(root, values)| {
                Some((root, values[field].filter(|value| !value.is_blank())?))
            })
        });
        let show = |found: Option<(Marked<'_>, Value<'_>)>| match found {
            Some((root, value)) if root.is_hidden() => self.masker.cover(root.child(value)),
            Some((root, value)) => self.masker.show(root.child(value)).0,
            None => Masked::NULL,
        };
        resource.resource_name = show(name);
        resource.resource_group = show(group);
        resource.location = show(location.or(region));
        resource.id = show(id);
    }

    /// Of all that apply would write, which is more than the attributes show: comments in a
    /// document, and what a replacement keeps as it was.
    pub fn digest(&self, action: Action) -> Digest {
        let [before, after] = self.roots().map(|root| Some(root?.value));
        if action != Action::Update || !self.root.is_empty() {
            return digest([after, self.unknown]);
        }
        let written = join([before, after]).filter_map(|(_, sides)| match sides {
            [Some(old), Some(new)] if old.equals(new) || (old.is_blank() && new.is_blank()) => None,
            [_, new] => Some(new),
        });
        digest(written)
    }

    /// The attributes that `action` changes.
    pub fn attributes(&self, action: Action, options: diff::Options) -> Vec<Attribute> {
        let [before, after] = self.roots();
        let (before, after) = match action {
            Action::NoOp | Action::Import | Action::Move | Action::Forget => return Vec::new(),
            // The missing side is written as null, which for an output is also a value.
            Action::Create => (None, after),
            Action::Delete => (before, None),
            _ => (before, after),
        };
        let replace = PathTree::new(
            self.replace_paths.into_iter().flat_map(Value::elements).map(Value::elements),
        );
        let sides = Sides { before, after, unknown: self.unknown, replace: replace.as_ref() };
        diff::diff(sides, self.root, action == Action::Update, &self.masker, options)
    }
}
