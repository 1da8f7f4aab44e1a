//! What a tool asks of the state reader.

use super::repeats::Repeats;
use crate::saved::Schemas;
use crate::secrets::Policy;

#[derive(Default)]
pub struct StateReading<'a> {
    pub contents: Contents,
    pub policy: Policy,
    pub schemas: Schemas,
    /// Resources that repeat these are passed over, uncounted, and the others get a fingerprint.
    pub repeats: Option<&'a Repeats>,
}

/// What a tool takes from a state.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Contents {
    #[default]
    Objects,
    /// Which `output -json` has too.
    Outputs,
    Both,
    /// Only the [`State`], which even an encrypted one or one of an unknown version gives.
    Meta,
}
