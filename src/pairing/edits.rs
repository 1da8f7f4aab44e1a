//! The shortest edit of one sequence into another.

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// Myers's algorithm, on numbers that stand for the elements. It is called by name and for one
/// type, since `similar` would otherwise compile all its algorithms for each, which takes a minute.
pub fn edits(old: &[u64], new: &[u64]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff(&mut hook, old, 0..old.len(), new, 0..new.len());
    hook.into_inner().into_inner().into_ops()
}
