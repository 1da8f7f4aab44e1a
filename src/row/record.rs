//! A row of any kind, as selectors and writers see it: named cells, in order.

use std::borrow::Cow;

use super::cell::{Cell, push_fields};
use super::fields::{ATTRIBUTE, ENTRY, ERROR, RESOURCE, RowKind};
use super::stored::read_attributes;
use crate::diff::Attribute;
use crate::error::{Error, Result, usage};
use crate::words::Word;

#[derive(Clone)]
pub struct Row<'a> {
    pub(super) fields: Vec<(&'a str, Cell<'a>)>,
    /// The line that it was read from, while it is unchanged.
    pub(super) verbatim: Option<&'a str>,
}

/// Something that is written as one row.
pub trait ToRow {
    fn row(&self) -> Row<'_>;
}

impl<'a> Row<'a> {
    pub fn new<const N: usize>(names: &[&'a str; N], cells: [Cell<'a>; N]) -> Row<'a> {
        Row { fields: names.iter().copied().zip(cells).collect(), verbatim: None }
    }

    pub fn error(error: &'a Error, message: &'a str) -> Row<'a> {
        let (kind, code) = (RowKind::Error.as_str(), error.code().as_str());
        let file = error.file().map_or(Cell::Null, Cell::Text);
        Row::new(&ERROR, [Cell::Text(kind), file, Cell::Text(code), Cell::Text(message)])
    }

    pub fn fields(&self) -> &[(&'a str, Cell<'a>)] {
        &self.fields
    }

    pub fn get(&self, name: &str) -> Option<Cell<'a>> {
        self.fields.iter().find(|(field, _)| *field == name).map(|&(_, cell)| cell)
    }

    /// A field that `flag` cannot do without.
    pub fn need(&self, name: &str, flag: &str) -> Result<Cell<'a>> {
        self.get(name).ok_or_else(|| {
            let names: Vec<&str> = self.fields.iter().map(|&(name, _)| name).collect();
            lacks(self.kind(), &names, name, flag)
        })
    }

    /// The string in a field, if it has one.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name)?.text()
    }

    /// `None` if `--fields` has left it out.
    pub fn kind(&self) -> Option<RowKind> {
        RowKind::from_word(&self.text("kind")?)
    }

    /// Replaces a field, or adds it at the end.
    pub fn with(mut self, name: &'a str, cell: Cell<'a>) -> Row<'a> {
        match self.fields.iter_mut().find(|(field, _)| *field == name) {
            Some(field) => field.1 = cell,
            None => self.fields.push((name, cell)),
        }
        Row { verbatim: None, ..self }
    }

    /// Only the named fields, in that order.
    pub fn narrowed(&self, names: &'a [String]) -> Result<Row<'a>> {
        let fields = names.iter().map(|name| Ok((name.as_str(), self.need(name, "--fields")?)));
        Ok(Row { fields: fields.collect::<Result<_>>()?, verbatim: None })
    }

    /// The entries of a resource row's `attributes`, which `flag` needs.
    pub fn attributes(&self, flag: &str) -> Result<Cow<'a, [Attribute]>> {
        match self.need("attributes", flag)? {
            Cell::Stored(json) => read_attributes(json).map(Cow::Owned),
            Cell::Attributes(attributes) => Ok(Cow::Borrowed(attributes)),
            _ => Ok(Cow::Borrowed(&[])),
        }
    }

    /// The attribute row for one entry of this resource row; with none, its entry's fields are null.
    /// Fields that another tool has added stay, at the end.
    pub fn attribute_row(&self, attribute: Option<&'a Attribute>) -> Row<'a> {
        let inherited = &ATTRIBUTE[1..ATTRIBUTE.len() - ENTRY.len()];
        let mut fields = Vec::with_capacity(ATTRIBUTE.len());
        fields.push(("kind", Cell::Text(RowKind::Attribute.as_str())));
        fields.extend(inherited.iter().map(|&name| (name, self.get(name).unwrap_or(Cell::Null))));
        fields.extend(ENTRY.map(|name| (name, Cell::Null)));
        fields.extend(
            self.fields
                .iter()
                .filter(|(name, _)| !RESOURCE.contains(name) && !ENTRY.contains(name)),
        );
        let mut row = Row { fields, verbatim: None };
        attribute.into_iter().for_each(|attribute| row.set_entry(attribute));
        row
    }

    /// Makes a row from [`Row::attribute_row`] that of another entry.
    pub fn set_entry(&mut self, attribute: &'a Attribute) {
        let fields = self.fields.iter_mut().skip(ATTRIBUTE.len() - ENTRY.len());
        fields.zip(Cell::of_entry(attribute)).for_each(|(field, cell)| field.1 = cell);
    }

    pub fn push_json(&self, out: &mut String) {
        match self.verbatim {
            Some(line) => out.push_str(line),
            None => push_fields(out, self.fields.iter().copied()),
        }
    }
}

/// The error for a flag that names a field which rows with these `names` lack.
pub fn lacks(kind: Option<RowKind>, names: &[&str], name: &str, flag: &str) -> Error {
    let rows =
        kind.map_or("these rows".to_owned(), |kind| format!("rows of kind {}", kind.as_str()));
    let remedy = if kind == Some(RowKind::Resource) && ENTRY.contains(&name) {
        "Add -a for a row per attribute".to_owned()
    } else {
        format!("They have: {}", names.join(", "))
    };
    usage(format!("{flag} needs the field `{name}`, which {rows} lack. {remedy}"))
}
