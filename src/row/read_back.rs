//! Turns a row back into the resource or the summary that it tells of.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::RawValue;

use super::action::{Action, Effect, Source};
use super::cell::Cell;
use super::fields::{ENTRY, SUMMARY};
use super::record::Row;
use super::resource::Resource;
use super::stored::{not_a_row, read_attribute};
use super::summary::{Check, Counts, Summary};
use crate::error::Result;
use crate::mask::{Masked, MaskedPath};
use crate::words::Word;

impl Resource {
    /// From a resource row, or from an attribute row as a resource with that one attribute.
    /// What the row lacks is left empty, as is `index`; `reader` names what needs the rest.
    pub(crate) fn read_back(row: &Row<'_>, reader: &str) -> Result<Resource> {
        let text = |name: &str| row.text(name).map(Cow::into_owned);
        let value = |name: &str| match row.get(name) {
            Some(Cell::Value(value)) => value.clone(),
            Some(Cell::Stored(json)) => Masked::read_back(json),
            _ => Masked::NULL,
        };
        let address = row.need("address", reader)?.text().ok_or_else(not_a_row)?.into_owned();
        let action = Action::from_word(&row.need("action", reader)?.plain());
        let source = row.text("source").map_or(Some(Source::Plan), |word| Source::from_word(&word));
        let actions: Vec<String> = match row.get("actions") {
            Some(Cell::Texts(actions)) => actions.to_vec(),
            cell => {
                elements(cell).filter_map(|json| Some(Cell::Stored(json).text()?.into())).collect()
            }
        };
        let replace_paths = match row.get("replace_paths") {
            Some(Cell::Paths(paths)) => paths.to_vec(),
            cell => elements(cell).filter_map(MaskedPath::read_back).collect(),
        };
        let attributes = if row.get("attributes").is_some() {
            row.attributes(reader)?.into_owned()
        } else if row.get("path").is_some_and(|path| !path.is_null()) {
            ENTRY.iter().try_for_each(|name| row.need(name, reader).map(drop))?;
            vec![read_attribute(row).ok_or_else(not_a_row)?]
        } else {
            Vec::new()
        };
        let file = row.text("file").unwrap_or(Cow::Borrowed("-"));
        Ok(Resource {
            action: action.unwrap_or(Action::Other),
            replace_order: Effect::of(&actions.iter().map(String::as_str).collect::<Vec<_>>())
                .order,
            actions,
            module: text("module"),
            mode: text("mode").unwrap_or_default(),
            resource_type: text("type"),
            name: text("name"),
            provider: text("provider"),
            resource_name: value("resource_name"),
            resource_group: value("resource_group"),
            location: value("location"),
            id: value("id"),
            reason: text("reason"),
            replace_paths,
            previous_address: text("previous_address"),
            importing: row.get("importing").is_some_and(Cell::is_true),
            deposed: text("deposed"),
            attributes,
            ..Resource::new(&file, count(row, "document"), source.ok_or_else(not_a_row)?, address)
        })
    }
}

impl Summary {
    /// From a summary row, which must have all its fields: a missing count is not 0.
    pub(crate) fn read_back(row: &Row<'_>, reader: &str) -> Result<Summary> {
        SUMMARY.iter().try_for_each(|name| row.need(name, reader).map(drop))?;
        let text = |name: &str| row.text(name).map(Cow::into_owned);
        let flag = |name: &str| row.get(name).filter(|cell| !cell.is_null()).map(Cell::is_true);
        let check = |json: &str| {
            let check: Value = serde_json::from_str(json).ok()?;
            Some(Check {
                address: check.get("address")?.as_str()?.to_owned(),
                status: check.get("status")?.as_str()?.to_owned(),
                has_run: None,
                problems: serde_json::from_value(check.get("problems")?.clone()).ok()?,
            })
        };
        Ok(Summary {
            file: text("file").unwrap_or_default(),
            document: count(row, "document"),
            terraform_version: text("terraform_version"),
            format_version: text("format_version"),
            timestamp: text("timestamp"),
            counts: Counts {
                add: count(row, "add"),
                change: count(row, "change"),
                destroy: count(row, "destroy"),
                import: count(row, "import"),
                moved: count(row, "move"),
                forget: count(row, "forget"),
                read: count(row, "read"),
                outputs: count(row, "outputs"),
                drift: count(row, "drift"),
                deferred: count(row, "deferred"),
                invocations: count(row, "invocations"),
                other: 0,
            },
            has_changes: flag("has_changes") != Some(false),
            applyable: flag("applyable"),
            complete: flag("complete"),
            errored: flag("errored"),
            checks: elements(row.get("checks"))
                .map(check)
                .collect::<Option<_>>()
                .ok_or_else(not_a_row)?,
            ..Summary::default()
        })
    }
}

/// Small enough that sums of them cannot overflow.
fn count(row: &Row<'_>, name: &str) -> u64 {
    row.get(name).and_then(|cell| cell.plain().parse::<u32>().ok()).map_or(0, u64::from)
}

/// Those of a stored list.
fn elements(cell: Option<Cell<'_>>) -> impl Iterator<Item = &str> {
    let list: Vec<&RawValue> = match cell {
        Some(Cell::Stored(json)) => serde_json::from_str(json).unwrap_or_default(),
        _ => Vec::new(),
    };
    list.into_iter().map(RawValue::get)
}
