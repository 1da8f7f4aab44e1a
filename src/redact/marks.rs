//! What each section of a plan hides of an object, for the other sections that repeat its values.
//!
//! `planned_values` and `prior_state` may lack marks that the object's change has, and a short
//! secret cannot be found there as a copy. Only objects that have marks take room.

use foldhash::HashMap;

use crate::error::Result;
use crate::json::{Parser, Value};
use crate::plan::Valued;
use crate::row::Source;
use crate::secrets::Masker;

/// The values of an object that a plan may hold.
#[derive(Clone, Copy)]
enum Stage {
    /// Before the refresh.
    Stale,
    Refreshed,
    Prior,
    Before,
    After,
}

#[derive(Default)]
pub struct SharedMarks {
    /// For each object, its mask at each stage, or nothing.
    masks: HashMap<String, [String; Stage::After as usize + 1]>,
}

impl SharedMarks {
    pub fn add(&mut self, kind: &Valued, entry: Value<'_>, masker: &Masker<'_>) {
        let stages = match kind {
            Valued::Change(Source::Drift) => [Stage::Stale, Stage::Refreshed],
            Valued::Change(_) | Valued::OutputChange(_) => [Stage::Before, Stage::After],
            Valued::Prior | Valued::Output(_) => [Stage::Prior; 2],
            _ => return,
        };
        for (stage, root) in stages.into_iter().zip(masker.roots()) {
            if let Some(root) = root.filter(|root| root.holds_marks()) {
                let mask = &mut self.masks.entry(kind.identify(entry)).or_default()[stage as usize];
                mask.clear();
                root.push_mask(mask);
            }
        }
    }

    pub fn has(&self, address: &str) -> bool {
        self.masks.contains_key(address)
    }

    /// Hides in an entry what the other sections hide of the same values.
    pub fn apply(&self, kind: &Valued, entry: Value<'_>, masker: &mut Masker<'_>) -> Result<()> {
        use Stage::{After, Before, Prior, Refreshed};
        let Some(masks) = self.masks.get(&kind.identify(entry)) else { return Ok(()) };
        let sources: &[(usize, Stage)] = match kind {
            Valued::Change(Source::Drift) => &[(1, Prior), (1, Before)],
            Valued::Change(_) => &[(0, Refreshed), (0, Prior)],
            Valued::Prior => &[(1, Refreshed), (1, Before)],
            Valued::Planned => &[(1, After)],
            // A prior state may hold an output's planned value.
            Valued::Output(_) => &[(1, Prior), (1, Before), (1, After)],
            Valued::OutputChange(_) => &[(0, Prior), (1, Prior)],
            _ => &[],
        };
        for &(side, stage) in sources {
            let mask = &masks[stage as usize];
            if !mask.is_empty() {
                Parser::with(|parser| {
                    parser.parse_text(mask).map(|mask| masker.add_mask(side, mask.root()))
                })?;
            }
        }
        Ok(())
    }
}
