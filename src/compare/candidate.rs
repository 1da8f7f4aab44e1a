//! A delete or a create, as much of it as finding renames needs.

use super::likeness::Likeness;
use super::prune::without;
use crate::error::Result;
use crate::json::{Parser, Value};
use crate::plan::Planned;
use crate::row::{Action, Resource, Source};
use crate::select::Noise;

/// A delete or a create, which may be one half of a rename.
pub struct Candidate {
    pub file: String,
    pub document: u64,
    pub address: String,
    pub(super) resource_type: String,
    pub(super) is_new: bool,
    pub(super) likeness: Likeness,
}

/// Whether the change is a create or else a delete, if it is either and `moved` could replace it.
fn is_new(source: Source, action: Action, mode: &str, is_deposed: bool) -> Option<bool> {
    let can_move = source == Source::Plan && mode == "managed" && !is_deposed;
    (can_move && matches!(action, Action::Create | Action::Delete))
        .then_some(action == Action::Create)
}

impl Candidate {
    /// By the real values of a change, less its `noise`.
    pub fn of_plan(planned: &Planned<'_>, noise: &Noise) -> Result<Option<Candidate>> {
        let (change, identity) = (&planned.change, &planned.change.identity);
        let Some(is_new) =
            is_new(change.source, change.action, &identity.mode, identity.deposed.is_some())
        else {
            return Ok(None);
        };
        let Some(object) = planned.comparison.masker.roots()[usize::from(is_new)] else {
            return Ok(None);
        };
        let unknown = planned.comparison.unknown.filter(|_| is_new);
        let candidate = |object: Value<'_>, unknown: Option<Value<'_>>| {
            let scope = (&*identity.file, identity.document, identity.type_name());
            Candidate::new(scope, &identity.address, object, unknown, is_new)
        };
        if noise.is_empty() {
            return Ok(Some(candidate(object.value, unknown)));
        }
        let noise = noise.of(&change.row())?;
        let quiet = |value| without(value, "", &|path| noise.covers_path(path));
        let (object, unknown) = (quiet(object.value), unknown.map(quiet));
        Ok(Some(candidate(object.root(), unknown.as_ref().map(|mask| mask.root()))))
    }

    /// By the masked values of a row that has them.
    pub fn of_row(resource: &Resource) -> Option<Candidate> {
        let is_new =
            is_new(resource.source, resource.action, &resource.mode, resource.deposed.is_some())?;
        let object = if is_new { &resource.after } else { &resource.before }.as_ref()?;
        let scope = (resource.file.as_str(), resource.document, resource.resource_type.as_deref()?);
        Parser::with(|parser| {
            let object = parser.parse_text(object.as_json()).ok()?;
            Some(Candidate::new(scope, &resource.address, object.root(), None, is_new))
        })
    }

    fn new(
        scope: (&str, u64, &str),
        address: &str,
        object: Value<'_>,
        unknown: Option<Value<'_>>,
        is_new: bool,
    ) -> Candidate {
        let (file, document, resource_type) = (scope.0.to_owned(), scope.1, scope.2.to_owned());
        let likeness = Likeness::of(scope, object, unknown, is_new);
        Candidate { file, document, address: address.to_owned(), resource_type, is_new, likeness }
    }
}
