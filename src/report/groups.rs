//! Gathers the entries of a section that change alike, so that the change is said once.

use std::hash::Hash;

use foldhash::HashMap;

use super::entry::Entry;
use super::facts::{Fact, Form, Line, facts, lines};
use super::model::Report;
use super::section::{Section, sign};
use super::text::{Text, Tone};
use super::wording::{explanation, extras, identity};
use crate::row::Action;

/// Fewer resources than this, with different values, are easier to read one by one.
const FEWEST_SIMILAR: usize = 3;

pub struct Group<'a> {
    pub sign: char,
    /// Such as "30 resources: tags.env". Empty for a group of one.
    heading: Text,
    pub explanation: Text,
    /// What holds for every member.
    pub lines: Vec<Line>,
    /// Each with what holds for it alone.
    pub members: Vec<(&'a Entry, Vec<Line>)>,
}

impl<'a> Group<'a> {
    /// Its heading, and the members to list under that. A group of one is headed by its member.
    pub fn outline(&self, report: &Report) -> (Text, &[(&'a Entry, Vec<Line>)]) {
        match self.members.as_slice() {
            [(only, _)] => (identity(report, only, Tone::Strong), &[]),
            members => (self.heading.clone(), members),
        }
    }
}

struct Description<'a> {
    place: usize,
    entry: &'a Entry,
    explanation: Text,
    facts: Vec<Fact<'a>>,
}

/// First those with the very same change; then, of the rest, those of one type in which the same
/// attributes change. Groups come in the order of their first members.
pub fn groups(entries: &[Entry], full: bool) -> Vec<Group<'_>> {
    let description = entries.iter().enumerate().map(|(place, entry)| {
        let explanation = explanation(&entry.resource).then("; ", extras(&entry.extras));
        Description { place, entry, explanation, facts: facts(entry, full) }
    });
    let description: Vec<Description<'_>> = description.collect();
    let same = numbered(description.iter().map(|description| {
        let resource = &description.entry.resource;
        let resource_type =
            resource.resource_type.as_ref().filter(|_| resource.action != Action::Update);
        let alone = (description.entry.section == Section::Outputs).then_some(description.place);
        (resource.action, &description.explanation, &description.facts, resource_type, alone)
    }));
    let (mut sets, rest): (Vec<_>, Vec<_>) =
        gather(description, &same).into_iter().partition(|set| set.len() > 1);

    let rest: Vec<Description<'_>> = rest.into_iter().flatten().collect();
    let similar = numbered(rest.iter().map(|description| {
        let resource = &description.entry.resource;
        let shape: Vec<_> =
            description.facts.iter().map(|fact| (fact.form, fact.sign, fact.path)).collect();
        let stands_alone =
            full || description.entry.has_extras() || description.entry.section == Section::Outputs;
        let alone = stands_alone.then_some(description.place);
        (resource.action, &description.explanation, shape, &resource.resource_type, alone)
    }));
    for set in gather(rest, &similar) {
        if set.len() >= FEWEST_SIMILAR && has_in_common(&set) {
            sets.push(set);
        } else {
            sets.extend(set.into_iter().map(|description| vec![description]));
        }
    }
    sets.sort_by_key(|set| set.first().map(|description| description.place));
    sets.into_iter().filter_map(group).collect()
}

/// Gives equal keys the same number, counting from 0.
fn numbered<Key: Hash + Eq>(keys: impl Iterator<Item = Key>) -> Vec<usize> {
    let mut numbers = HashMap::default();
    let number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    keys.map(number).collect()
}

fn gather<'a>(all: Vec<Description<'a>>, numbers: &[usize]) -> Vec<Vec<Description<'a>>> {
    let mut sets = Vec::new();
    sets.resize_with(numbers.iter().max().map_or(0, |last| last + 1), Vec::new);
    all.into_iter().zip(numbers).for_each(|(description, &number)| sets[number].push(description));
    sets
}

/// Whether there is anything to say of them all, besides noise.
fn has_in_common(set: &[Description<'_>]) -> bool {
    set.first().is_some_and(|first| {
        let mut facts = first.facts.iter().zip(shared(set));
        !first.explanation.is_empty()
            || facts.any(|(fact, shared)| shared && !matches!(fact.form, Form::Named(_)))
    })
}

/// For each fact of the first, whether all the others have it too.
fn shared(set: &[Description<'_>]) -> Vec<bool> {
    let facts = set.iter().take(1).flat_map(|first| &first.facts).enumerate();
    facts
        .map(|(place, fact)| {
            set.iter().all(|description| description.facts.get(place) == Some(fact))
        })
        .collect()
}

fn group(set: Vec<Description<'_>>) -> Option<Group<'_>> {
    let first = set.first()?;
    let shared = shared(&set);
    let lines_of = |description: &Description<'_>, wanted: bool| {
        let facts = description.facts.iter().zip(&shared).filter(|&(_, &shared)| shared == wanted);
        lines(&facts.map(|(fact, _)| fact).collect::<Vec<_>>())
    };
    Some(Group {
        sign: sign(first.entry.resource.action),
        heading: if set.len() > 1 { heading(first, &set) } else { Text::default() },
        explanation: first.explanation.clone(),
        lines: lines_of(first, true),
        members: set
            .iter()
            .map(|description| (description.entry, lines_of(description, false)))
            .collect(),
    })
}

/// The paths that an update changes, and the type if they all have one.
fn heading(first: &Description<'_>, set: &[Description<'_>]) -> Text {
    let resource = &first.entry.resource;
    let is_of_type = |description: &Description<'_>| {
        description.entry.resource.resource_type == resource.resource_type
    };
    let shared_type = resource.resource_type.as_deref().filter(|_| set.iter().all(is_of_type));
    let changed = first.facts.iter().filter(|fact| {
        resource.action == Action::Update && fact.form <= Form::Leaf && !fact.path.is_empty()
    });
    let mut paths: Vec<&str> = changed.map(Fact::subject).collect();
    paths.dedup();
    let count = Text::new(Tone::Strong, format!("{} resources", set.len()));
    match (paths.as_slice(), shared_type) {
        ([], name) => count.then(": ", Text::list(Tone::Strong, 1, name)),
        (_, name) => count
            .then(": ", Text::list(Tone::Strong, 3, paths))
            .then(" of ", Text::list(Tone::Faint, 1, name)),
    }
}
