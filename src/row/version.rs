//! The row of kind `version`.

use super::cell::Cell;
use super::fields::RowKind;
use super::record::Row;
use crate::input::Version;

impl<'a> Row<'a> {
    /// One stored version of the state that is called `file`.
    pub fn version(file: &'a str, version: &'a Version) -> Row<'a> {
        let cells = [
            Cell::Text(file),
            Cell::optional(&version.id),
            Cell::optional(&version.modified),
            version.size.map_or(Cell::NULL, Cell::Count),
            Cell::flag(version.is_current),
        ];
        Row::new(RowKind::Version, &[&cells])
    }
}
