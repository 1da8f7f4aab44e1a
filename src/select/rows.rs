//! The selectors that take or leave a whole row. Different ones must all hold; of one repeated, any.

use crate::error::Result;
use crate::path::Pattern;
use crate::row::{Action, Row, Source};

#[derive(Default)]
pub struct RowSelector {
    pub actions: Vec<Action>,
    pub destroys: bool,
    pub importing: bool,
    pub moved: bool,
    pub addresses: Vec<Pattern>,
    pub types: Vec<Pattern>,
    pub modules: Vec<Pattern>,
    pub providers: Vec<Pattern>,
    pub reasons: Vec<Pattern>,
    pub modes: Vec<String>,
    pub sources: Vec<Source>,
    pub excluded: Vec<Pattern>,
    pub invert: bool,
}

impl RowSelector {
    /// False if no change with this action can pass, whatever else is true of it.
    pub fn may_select(&self, action: Action) -> bool {
        self.invert
            || ((self.actions.is_empty() || self.actions.contains(&action))
                && (!self.destroys
                    || matches!(action, Action::Delete | Action::Replace | Action::Other)))
    }

    /// Every selector is tried, so that one on a field which the row lacks is always an error.
    pub fn selects(&self, row: &Row<'_>) -> Result<bool> {
        let covers = |pattern: &Pattern, address: &str| pattern.covers(address);
        let moved_from = |from: &str| self.addresses.iter().any(|pattern| pattern.covers(from));
        let tests = [
            any(row, "action", "--action", &self.actions, |action, text| action.as_str() == text)?,
            !self.destroys || destroys(row)?,
            !self.importing || row.need("importing", "--importing")?.is_true(),
            !self.moved || !row.need("previous_address", "--moved")?.is_null(),
            any(row, "address", "--address", &self.addresses, covers)?
                || row.text("previous_address").is_some_and(|from| moved_from(&from)),
            any(row, "type", "--type", &self.types, |pattern, name| {
                name != "output" && pattern.matches(name)
            })?,
            any(row, "module", "--module", &self.modules, covers)?,
            any(row, "provider", "--provider", &self.providers, names_provider)?,
            any(row, "reason", "--reason", &self.reasons, Pattern::matches)?,
            any(row, "mode", "--mode", &self.modes, |mode, text| mode == text)?,
            any(row, "source", "--source", &self.sources, |source, text| source.as_str() == text)?,
            self.excluded.is_empty() || !any(row, "address", "--exclude", &self.excluded, covers)?,
        ];
        Ok(tests.iter().all(|&holds| holds) != self.invert)
    }
}

/// Whether nothing is `wanted`, or the string in `field` passes the test for any of it.
#[inline]
pub(super) fn any<T>(
    row: &Row<'_>,
    field: &str,
    flag: &str,
    wanted: &[T],
    test: impl Fn(&T, &str) -> bool,
) -> Result<bool> {
    if wanted.is_empty() {
        return Ok(true);
    }
    Ok(row
        .need(field, flag)?
        .text()
        .is_some_and(|text| wanted.iter().any(|wanted| test(wanted, &text))))
}

/// An action that we do not know might destroy, so it counts.
fn destroys(row: &Row<'_>) -> Result<bool> {
    let [mode, action, actions] =
        ["mode", "action", "actions"].map(|field| row.need(field, "--destroys"));
    let (mode, action, actions) = (mode?.text(), action?.text(), actions?);
    Ok(mode.as_deref() == Some("managed")
        && (action.as_deref() == Some(Action::Other.as_str())
            || actions.texts().iter().any(|it| it == "delete")))
}

/// `aws` and `hashicorp/aws` both name `registry.terraform.io/hashicorp/aws`.
fn names_provider(pattern: &Pattern, provider: &str) -> bool {
    pattern.matches(provider)
        || provider.match_indices('/').any(|(slash, _)| pattern.matches(&provider[slash + 1..]))
}
