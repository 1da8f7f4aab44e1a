//! Rows as CSV that a spreadsheet will not run.

use std::borrow::Cow;

use crate::error::{Code, Error, Result};
use crate::json::{push_list, push_string};
use crate::row::Row;

pub fn push_row(out: &mut String, row: &Row<'_>) -> Result<()> {
    let mut cells = Vec::with_capacity(row.fields().len());
    for &(name, cell) in row.fields() {
        cells.push(match cell.text() {
            Some(text) => guarded(text),
            None if name == "attributes" => {
                let mut paths = String::new();
                push_list(
                    &mut paths,
                    ['[', ']'],
                    row.attributes("CSV")?.iter(),
                    |paths, attribute| {
                        push_string(paths, attribute.path.as_str());
                    },
                );
                Cow::Owned(paths)
            }
            None => cell.plain(),
        });
    }
    push_record(out, cells.iter().map(|cell| &**cell))
}

pub fn push_record<'a>(out: &mut String, cells: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut record = Vec::new();
    let written =
        csv::WriterBuilder::new().buffer_capacity(256).from_writer(&mut record).write_record(cells);
    written.map_err(|error| Error::new(Code::Unwritable, error.to_string()))?;
    out.push_str(&String::from_utf8_lossy(&record));
    Ok(())
}

/// A spreadsheet takes a cell that starts with one of these for a formula, even after spaces.
fn guarded(text: Cow<'_, str>) -> Cow<'_, str> {
    let runs =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if runs { Cow::Owned(format!("'{text}")) } else { text }
}
