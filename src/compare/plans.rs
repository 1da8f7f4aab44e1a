//! Whether two plans would do the same.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::diff::{Attribute, Change, Digest};
use crate::error::Result;
use crate::input::stream::Part;
use crate::plan::Item;
use crate::row::{Action, Cell, Resource, Row, Source, Summary, ToRow};

/// The field that tfplan-diff adds to an attribute row.
pub const STATUS: [&str; 1] = ["status"];

/// The changes of some plans, with their digests.
#[derive(Default)]
pub struct Changes {
    pub(super) resources: Vec<Resource>,
    /// In the order of the digests themselves.
    invocations: Vec<Digest>,
}

impl Changes {
    /// A worker's part.
    pub fn collect(&mut self, item: Item<'_>) -> Result<()> {
        self.resources.extend(item.compare());
        Ok(())
    }

    pub fn take(&mut self, part: Part<Changes, Summary>) {
        match part {
            Part::Batch(batch) => self.resources.extend(batch.resources),
            Part::End(summary) => {
                self.invocations.extend(summary.invocation_digests);
                self.invocations.sort_unstable();
            }
        }
    }

    /// Each attribute of each change, and then the change as a whole.
    fn entries_and_wholes(&self) -> impl Iterator<Item = (&Resource, Option<&Attribute>)> {
        self.resources.iter().flat_map(|resource| {
            resource
                .attributes
                .iter()
                .map(Some)
                .chain([None])
                .map(move |attribute| (resource, attribute))
        })
    }

    /// Each attribute of each change; a change with none comes once, without.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&Resource, Option<&Attribute>)> {
        self.entries_and_wholes()
            .filter(|(resource, attribute)| attribute.is_some() || resource.attributes.is_empty())
    }
}

/// All that counts about one entry. Its position, its document's number and its reason do not.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Fact<'a> {
    /// The plan's path within its directory.
    stack: &'a Path,
    address: &'a str,
    deposed: Option<&'a str>,
    what: (Source, Action, &'a [String], Option<&'a str>, Digest),
    attribute: Option<(&'a str, Change, bool, [Digest; 2])>,
    /// For the change as a whole, if it has attributes that might not tell all.
    after: Option<Digest>,
}

impl<'a> Fact<'a> {
    pub(super) fn of(
        stack: &'a Path,
        resource: &'a Resource,
        attribute: Option<&'a Attribute>,
    ) -> Fact<'a> {
        let Resource { source, action, actions, previous_address, import_digest, .. } = resource;
        Fact {
            stack,
            address: &resource.address,
            deposed: resource.deposed.as_deref(),
            after: (attribute.is_none() && !resource.attributes.is_empty())
                .then_some(resource.after_digest),
            what: (*source, *action, actions, previous_address.as_deref(), *import_digest),
            attribute: attribute.map(|entry| {
                (entry.path.as_str(), entry.change, entry.forces_replacement, entry.digests)
            }),
        }
    }
}

pub struct PlanDiff<'a> {
    /// Each side's changes, and the file or directory that it was read from.
    pub sides: [(&'a Changes, &'a Path); 2],
}

impl PlanDiff<'_> {
    /// No row shows an action invocation, so it can only be said that they differ.
    pub fn invocations_differ(&self) -> bool {
        self.sides[0].0.invocations != self.sides[1].0.invocations
    }

    /// Calls `take` with the rows that only one side has, by stack, address and path, old first.
    pub fn rows(&self, mut take: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        let facts = |side: usize| {
            let (changes, root) = self.sides[side];
            changes.entries_and_wholes().map(move |(resource, attribute)| {
                let stack = Path::new(&resource.file).strip_prefix(root).unwrap_or(Path::new(""));
                (Fact::of(stack, resource, attribute), resource, attribute)
            })
        };
        // How many more times the new side has a fact: a stream of plans may hold one twice.
        let mut surplus: HashMap<Fact<'_>, i64> = HashMap::default();
        for (side, sign) in [(0, -1), (1, 1)] {
            facts(side).for_each(|(fact, ..)| *surplus.entry(fact).or_default() += sign);
        }
        surplus.retain(|_, count| *count != 0);
        let mut lone = Vec::new();
        for (side, sign, status) in [(0, -1, "only-old"), (1, 1, "only-new")] {
            for (fact, resource, attribute) in facts(side) {
                if let Some(count) = surplus.get_mut(&fact).filter(|count| count.signum() == sign) {
                    *count -= sign;
                    let place = (
                        fact.stack,
                        fact.address,
                        fact.deposed,
                        fact.attribute.map(|(path, ..)| path),
                    );
                    lone.push((place, resource, attribute, status));
                }
            }
        }
        // A change gets a row as a whole only if it has no attribute to show for the difference.
        let shown: HashSet<_> = lone
            .iter()
            .filter_map(|&((stack, address, deposed, path), ..)| {
                path.and(Some((stack, address, deposed)))
            })
            .collect();
        lone.retain(|&((stack, address, deposed, path), resource, ..)| {
            path.is_some()
                || resource.attributes.is_empty()
                || !shown.contains(&(stack, address, deposed))
        });
        lone.sort_by_key(|&(place, ..)| place);
        lone.into_iter().try_for_each(|(_, resource, attribute, status)| {
            take(&resource.row().attribute_row(attribute).with(STATUS[0], Cell::Text(status)))
        })
    }
}
