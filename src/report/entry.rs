//! One resource or output in a report, whether a plan or another tool's rows told of it.

use foldhash::HashMap;

use super::section::Section;
use crate::error::Result;
use crate::row::{Resource, Row, RowKind};

/// The names and values of the fields that another tool has added to a row.
pub type Extras = Vec<(String, String)>;

pub struct Entry {
    pub resource: Resource,
    pub section: Section,
    /// Its place among the report's stacks.
    pub stack: usize,
    /// Those that hold for the whole resource.
    pub extras: Extras,
    /// Those of each attribute, if it came as attribute rows.
    attribute_extras: Vec<Extras>,
}

impl Entry {
    pub fn read(row: &Row<'_>) -> Result<Entry> {
        let resource = Resource::of_row(row, "the view")?;
        let is_standard = |name: &&str| {
            [RowKind::Resource, RowKind::Attribute].iter().any(|kind| kind.fields().contains(name))
        };
        let fields = row.fields().iter().filter(|(name, _)| *name != "stack");
        let extras = fields.rev().take_while(|(name, _)| !is_standard(name));
        let mut extras: Extras =
            extras.map(|&(name, cell)| (name.to_owned(), cell.plain().into_owned())).collect();
        extras.reverse();
        let is_attribute = row.get("path").is_some_and(|path| !path.is_null());
        let (extras, attribute_extras) =
            if is_attribute { (Vec::new(), vec![extras]) } else { (extras, Vec::new()) };
        Ok(Entry { section: Section::of(&resource), stack: 0, resource, extras, attribute_extras })
    }

    pub fn extras_of(&self, attribute: usize) -> &[(String, String)] {
        self.attribute_extras.get(attribute).map_or(&[], Vec::as_slice)
    }

    pub fn has_extras(&self) -> bool {
        self.attribute_extras.iter().chain([&self.extras]).any(|extras| !extras.is_empty())
    }

    /// Says once what all of its attributes say.
    fn hoist_extras(&mut self) {
        let Some(first) = self.attribute_extras.first() else { return };
        let is_common = |field: &&_| self.attribute_extras.iter().all(|all| all.contains(field));
        self.extras = first.iter().filter(is_common).cloned().collect();
        for extras in &mut self.attribute_extras {
            extras.retain(|field| !self.extras.contains(field));
        }
    }
}

/// Makes one entry of the attribute rows of each resource, wherever in the input they lie.
pub fn merge(rows: Vec<Entry>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut places = HashMap::default();
    for mut row in rows {
        let mut place = entries.len();
        if !row.attribute_extras.is_empty() {
            let Resource { file, document, source, actions, address, deposed, .. } = &row.resource;
            let names = (file.clone(), actions.clone(), address.clone(), deposed.clone());
            place = *places.entry((names, *document, *source)).or_insert(place);
        }
        match entries.get_mut(place) {
            Some(entry) => {
                entry.resource.attributes.append(&mut row.resource.attributes);
                entry.attribute_extras.append(&mut row.attribute_extras);
            }
            None => entries.push(row),
        }
    }
    entries.iter_mut().for_each(Entry::hoist_extras);
    // What another tool says of one address, such as its old and its new change, is read together.
    if entries.iter().any(Entry::has_extras) {
        entries.sort_by(|a, b| a.resource.address.cmp(&b.resource.address));
    }
    entries
}
