//! What can be said of an entry only by looking at the rest of its plan, or at the other plan.

use foldhash::{HashMap, HashSet};

use super::entry::Entry;
use super::section::Section;
use super::text::{Text, Tone};
use crate::compare::{Candidate, Renames};
use crate::diff::Change;
use crate::path::resource_of;
use crate::row::{Action, Summary};

/// Remarks on both halves of each likely rename, and gives the number of destroys among those.
pub fn point_out_renames(entries: &mut [Entry], candidates: &[Candidate]) -> usize {
    let mut others = HashMap::default();
    for rename in Renames::among(candidates).pairs {
        for (this, other) in [(rename.from, rename.to), (rename.to, rename.from)] {
            others.insert(
                (this.file.as_str(), this.document, this.address.as_str()),
                other.address.as_str(),
            );
        }
    }
    let mut destroys = 0;
    for entry in entries.iter_mut().filter(|entry| entry.resource.deposed.is_none()) {
        let words = match entry.section {
            Section::Delete => "looks like a rename to ",
            Section::Create => "looks like a rename of ",
            _ => continue,
        };
        let resource = &entry.resource;
        if let Some(other) =
            others.get(&(resource.file.as_str(), resource.document, resource.address.as_str()))
        {
            destroys += usize::from(entry.section == Section::Delete);
            entry.remarks.push(Text::new(Tone::Cyan, words).quote(Tone::Strong, other));
        }
    }
    destroys
}

/// Whether an entry is drift from one of `null`, `""`, `[]` and `{}` to another, and nothing else.
pub fn is_blank_drift(entry: &Entry) -> bool {
    let (resource, attributes) = (&entry.resource, &entry.resource.attributes);
    (entry.section, resource.action) == (Section::Drift, Action::Update)
        && resource.previous_address.is_none()
        && !attributes.is_empty()
        && attributes.iter().all(|attribute| attribute.change == Change::Blank)
}

/// Ranks first the drift that the planned changes read from, and gives the number of such resources.
pub fn rank_relevant_drift(entries: &mut [Entry], plans: &[Summary]) -> usize {
    let mut relevant = HashSet::default();
    for plan in plans.iter().filter(|plan| plan.counts.drift > 0) {
        let attributes = plan.relevant_attributes.iter();
        relevant.extend(attributes.map(|(address, name)| {
            (plan.file.as_str(), plan.document, address.as_str(), name.as_deref())
        }));
    }
    let mut count = 0;
    for entry in entries.iter_mut().filter(|entry| entry.section == Section::Drift) {
        let resource = &entry.resource;
        let names =
            resource.attributes.iter().map(|it| it.path.as_str().split(['.', '[', '{']).next());
        let is_relevant = names.chain([None]).any(|name| {
            [resource.address.as_str(), resource_of(&resource.address)].iter().any(|address| {
                relevant.contains(&(resource.file.as_str(), resource.document, *address, name))
            })
        });
        if is_relevant {
            entry.rank = 0;
            count += 1;
        }
    }
    count
}

/// If the entries are the rows of tfplan-diff, lists each by the plans that have a change at its address.
pub fn list_as_differences(entries: &mut [Entry]) {
    let Some(sides) = entries.iter().map(Entry::plans).collect::<Option<Vec<[bool; 2]>>>() else {
        return;
    };
    // Two plans that were named as files are compared whatever their stacks are.
    let is_one_pair = (0..2).all(|side| {
        let mut files = entries
            .iter()
            .zip(&sides)
            .filter(|(_, sides)| sides[side])
            .map(|(entry, _)| &entry.resource.file);
        files.next().is_none_or(|first| files.all(|file| file == first))
    });
    let keys: Vec<_> = entries
        .iter()
        .map(|Entry { resource, .. }| {
            (
                resource.stack.clone().filter(|_| !is_one_pair),
                resource.address.clone(),
                resource.deposed.clone(),
            )
        })
        .collect();
    let mut held: HashMap<_, ([bool; 2], usize)> = HashMap::default();
    for (place, (key, [old, new])) in keys.iter().zip(&sides).enumerate() {
        let (sides, _) = held.entry(key).or_insert(([false; 2], place));
        *sides = [sides[0] || *old, sides[1] || *new];
    }
    for ((entry, key), sides) in entries.iter_mut().zip(&keys).zip(sides) {
        (entry.section, entry.rank) = match held[key] {
            ([true, false], first) => (Section::OnlyOld, first),
            ([false, true], first) => (Section::OnlyNew, first),
            (_, first) => (Section::Differs, first),
        };
        let plan = match sides {
            [true, false] => "the old plan",
            [false, true] => "the new plan",
            _ => continue,
        };
        entry
            .remarks
            .push(Text::new(Tone::Plain, format!("in {plan}: {}", entry.resource.action.as_str())));
    }
}
