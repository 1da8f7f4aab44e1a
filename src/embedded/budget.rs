//! Bounds all that the documents of one resource inflate or expand to, however they are nested.

use std::cell::Cell;

const BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    pub(super) fn left(&self) -> usize {
        BYTES.saturating_sub(self.spent.get())
    }

    /// `None` if that was more than was left.
    pub(super) fn spend(&self, bytes: usize) -> Option<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        (!self.is_exceeded()).then_some(())
    }

    /// Whether some document has been left unopened for lack of it.
    pub fn is_exceeded(&self) -> bool {
        self.spent.get() > BYTES
    }
}
