//! Joins a change to the code of its plan: its place, its block and its provisioners.

use super::change::Planned;
use crate::config::{BlockId, PlanCode, Provisioner};
use crate::error::Result;
use crate::row::{Action, CODE, Cell, ConfigurationRows, ResourceChange, Row, RowCode, Source};

impl<'a> Planned<'a> {
    /// The change's row, with the field `code` if the reader was asked for that.
    #[inline]
    pub fn row(&self) -> Row<'_> {
        if !self.reader.reading.adds_code {
            return self.change.row();
        }
        let code = self.row_code.as_ref().map_or(Cell::NULL, Cell::Code);
        self.change.with_causes(self.change.row_without_causes().with(CODE, code))
    }

    /// Where the change and its attributes stand in the code, if any of it is left.
    pub fn find_code(&self) -> Option<RowCode<'a>> {
        let PlanCode::Read(configuration) = self.code else { return None };
        let ResourceChange { identity, action, reason, source, .. } = &*self.change;
        let is_gone = *source != Source::Drift && matches!(action, Action::Delete | Action::Forget);
        let change = configuration.change_code(&identity.address, is_gone, reason.as_deref())?;
        Some(RowCode { change, sides: self.values.sides.map(|side| side.value) })
    }

    /// The block of a resource or an action, or else its `removed` block if that has provisioners.
    pub fn block(&self) -> Result<Option<BlockId>> {
        let configuration = self.code.configuration()?;
        if self.change.identity.mode == "output" {
            Ok(None)
        } else {
            let address = &self.change.identity.address;
            let removed = || configuration.removed_block_with_provisioners(address);
            Ok(configuration.block_of(address)?.or_else(removed))
        }
    }

    /// Calls `look` with the row of [`Planned::block`], and returns its result.
    pub fn with_block_row<T>(&self, look: impl FnOnce(&Row<'_>) -> T) -> Result<Option<T>> {
        let rows = ConfigurationRows::while_reading(
            self.code.configuration()?,
            self.origin,
            &self.reader.reading.policy,
        );
        self.block()?.map(|block| rows.with_block(block, look)).transpose()
    }

    /// The provisioners that applying the change runs.
    pub fn provisioners(&self) -> Result<Vec<Provisioner>> {
        provisioners(self.code, &self.change)
    }
}

/// The provisioners that applying a change runs. Destroying a tainted or a deposed object runs none.
pub fn provisioners(code: &PlanCode, change: &ResourceChange<'_>) -> Result<Vec<Provisioner>> {
    let does = |action: &str| change.actions.iter().any(|listed| listed == action);
    let is_spared = change.identity.deposed.is_some()
        || change.reason.as_deref() == Some("replace_because_tainted");
    let (creates, destroys) = (does("create"), does("delete") && !is_spared);
    if change.identity.mode != "managed" || change.source != Source::Plan || !(creates || destroys)
    {
        return Ok(Vec::new());
    }
    code.configuration()?.provisioners(&change.identity.address, creates, destroys)
}
