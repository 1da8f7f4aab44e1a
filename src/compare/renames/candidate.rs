//! A destroy, a create or an import, as much of it as finding renames needs.

use super::import_target::ImportTarget;
use super::imports::ObjectNames;
use super::likeness::{Likeness, MERGED_TAGS, PathMask, TAGS};
use super::text_list::TextList;
use crate::compare::prune::without;
use crate::error::Result;
use crate::json::{Kind, Number, Parser, Value, order};
use crate::plan::Planned;
use crate::row::{Action, Resource, Source};
use crate::secrets::Marked;
use crate::select::Noise;

/// A change that may be one half of a rename.
pub struct RenameCandidate {
    pub file: String,
    pub document: u64,
    pub stack: String,
    pub address: String,
    deposed: Option<String>,
    pub(super) resource_type: String,
    pub(super) role: CandidateRole,
    /// An import can be a replacement too.
    pub(super) is_replaced: bool,
    /// Empty for a create.
    pub(super) names: ObjectNames,
    /// Empty unless it is a create or a delete.
    pub(super) likeness: Likeness,
    pub(super) details: Option<Box<BlockFacts>>,
}

/// What a change does with its object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CandidateRole {
    Create,
    Delete,
    Import,
    /// These two destroy an object that no block can move or forget.
    Replace,
    Deposed,
}

impl CandidateRole {
    fn of(
        source: Source,
        action: Action,
        mode: &str,
        [importing, is_deposed]: [bool; 2],
    ) -> Option<CandidateRole> {
        match action {
            _ if source != Source::Plan || mode != "managed" => None,
            _ if importing => Some(CandidateRole::Import),
            Action::Delete if is_deposed => Some(CandidateRole::Deposed),
            _ if is_deposed => None,
            Action::Create => Some(CandidateRole::Create),
            Action::Delete => Some(CandidateRole::Delete),
            Action::Replace => Some(CandidateRole::Replace),
            _ => None,
        }
    }

    /// Whether a `moved` block could take the change's place.
    pub fn can_move(self) -> bool {
        matches!(self, CandidateRole::Create | CandidateRole::Delete)
    }
}

/// How much to keep of each candidate.
#[derive(Clone, Copy, PartialEq)]
pub enum CandidateDetail {
    /// Enough to find the pairs.
    Pairs,
    /// Also enough to write `moved` blocks, and to warn of doubtful pairs and near misses.
    Moves,
    /// Also enough to write the `import` block of a move to another stack.
    Imports,
}

/// The facts that only blocks and warnings need.
#[derive(Default)]
pub(super) struct BlockFacts {
    /// The address in the state, if the plan only adds or drops the index 0 on its way to the delete.
    pub implied_from: Option<String>,
    /// Empty for a create, and unless imports were asked for.
    pub target: ImportTarget,
    /// The address of its provider configuration, which only a saved plan has.
    pub provider: Option<String>,
    /// The attributes that hold a secret.
    pub hidden: Vec<String>,
    /// The attributes of an old object that have a value, or those of a new one that will be null, in order.
    pub set_or_unset: TextList,
    /// A generated value has `keepers` or a `prefix`, which tell it from others of its kind.
    pub has_keepers: bool,
}

/// Whether a move only adds or drops the index 0, which Terraform does by itself when `count` comes or goes.
pub(super) fn is_implied_move(from: &str, to: &str) -> bool {
    from.strip_suffix("[0]") == Some(to) || to.strip_suffix("[0]") == Some(from)
}

impl RenameCandidate {
    /// By the real values of a change, less its `noise`.
    pub fn of_plan(
        planned: &Planned<'_>,
        noise: &Noise,
        detail: CandidateDetail,
    ) -> Result<Option<RenameCandidate>> {
        let (change, identity, masker) =
            (&planned.change, &planned.change.identity, planned.comparison.masker);
        let flags = [change.importing, identity.deposed.is_some()];
        let Some(role) = CandidateRole::of(change.source, change.action, &identity.mode, flags)
        else {
            return Ok(None);
        };
        let (is_new, resource_type) = (role == CandidateRole::Create, identity.type_name());
        let Some(marked) = masker.roots()[usize::from(is_new)] else { return Ok(None) };
        let names =
            (!is_new).then(|| ObjectNames::of(resource_type, marked.value, planned.old_identity));
        let candidate = RenameCandidate {
            file: identity.file.to_string(),
            document: identity.document,
            stack: planned.origin.stack.name.clone(),
            address: identity.address.to_string(),
            deposed: identity.deposed.as_deref().map(str::to_owned),
            resource_type: resource_type.to_owned(),
            role,
            is_replaced: change.action == Action::Replace,
            names: names.unwrap_or_default(),
            likeness: Likeness::default(),
            details: None,
        };
        if !role.can_move() {
            return Ok(Some(candidate));
        }
        let (object, unknown) = (marked.value, planned.comparison.unknown.filter(|_| is_new));
        let pruned = match noise.is_empty() {
            true => None,
            false => {
                let noise = noise.of(&change.row())?;
                let prune = |value| without(value, "", &|path| noise.covers_path(path));
                Some((prune(object), unknown.map(prune)))
            }
        };
        let (object, unknown) = pruned.as_ref().map_or((object, unknown), |(object, unknown)| {
            (object.root(), unknown.as_ref().map(|mask| mask.root()))
        });
        let details = (detail != CandidateDetail::Pairs).then(|| {
            let from = change
                .previous_address
                .as_deref()
                .filter(|from| is_implied_move(from, &identity.address));
            Box::new(BlockFacts {
                provider: planned.provider_configuration().map(str::to_owned),
                implied_from: from.map(str::to_owned),
                set_or_unset: set_or_unset(object, unknown, is_new),
                target: match is_new || detail != CandidateDetail::Imports {
                    true => ImportTarget::default(),
                    false => ImportTarget::of(resource_type, marked, planned.old_identity, masker),
                },
                ..BlockFacts::of(marked)
            })
        });
        let mask =
            details.as_ref().filter(|_| is_new).map(|it| PathMask { masker, hidden: &it.hidden });
        let likeness = Likeness::of(resource_type, object, unknown, is_new, mask);
        Ok(Some(RenameCandidate { likeness, details, ..candidate }))
    }

    /// By the masked values of a row that has them.
    pub fn of_row(resource: &Resource) -> Option<RenameCandidate> {
        let flags = [resource.importing, resource.deposed.is_some()];
        let role = CandidateRole::of(resource.source, resource.action, &resource.mode, flags)?;
        let is_new = role == CandidateRole::Create;
        let object = if is_new { &resource.after } else { &resource.before }.as_ref()?;
        let resource_type = resource.resource_type.clone()?;
        let (names, likeness) = Parser::with(|parser| {
            let object = parser.parse_text(object.as_json()).ok()?;
            let names = (!is_new).then(|| ObjectNames::of(&resource_type, object.root(), None));
            let likeness = role
                .can_move()
                .then(|| Likeness::of(&resource_type, object.root(), None, is_new, None));
            Some((names.unwrap_or_default(), likeness.unwrap_or_default()))
        })?;
        Some(RenameCandidate {
            file: resource.file.clone(),
            document: resource.document,
            stack: resource.stack.as_ref().unwrap_or(&resource.file).clone(),
            address: resource.address.clone(),
            deposed: resource.deposed.clone(),
            resource_type,
            role,
            is_replaced: resource.action == Action::Replace,
            names,
            likeness,
            details: None,
        })
    }

    pub(super) fn is_new(&self) -> bool {
        self.role == CandidateRole::Create
    }

    /// The file, the document, the address and the deposed key, which tell it from every other change.
    pub fn key(&self) -> (&str, u64, &str, Option<&str>) {
        (&self.file, self.document, &self.address, self.deposed.as_deref())
    }

    /// The file and the document of its plan.
    pub fn plan(&self) -> (&str, u64) {
        (&self.file, self.document)
    }

    /// The address that a move must start from. Terraform makes no implied move of a resource that a block names.
    pub fn stored_address(&self) -> &str {
        self.details.as_ref().and_then(|it| it.implied_from.as_deref()).unwrap_or(&self.address)
    }
}

impl BlockFacts {
    fn of(object: Marked<'_>) -> BlockFacts {
        let members = object.value.written_members().filter(|(_, value)| !value.is_blank());
        let hidden =
            members.filter(|&(_, value)| object.is_hidden() || object.child(value).holds_marks());
        BlockFacts {
            hidden: hidden.map(|(key, _)| key.to_owned()).collect(),
            has_keepers: object
                .value
                .pick(["keepers", "prefix"])
                .iter()
                .flatten()
                .any(|it| !it.is_blank()),
            ..BlockFacts::default()
        }
    }
}

fn set_or_unset(object: Value<'_>, unknown: Option<Value<'_>>, is_new: bool) -> TextList {
    // Many providers store 0 or false for an argument that was never set.
    let is_set = |value: Value<'_>| match value.kind() {
        Kind::Null | Kind::Bool(false) | Kind::Number(Number::Integer(0)) => false,
        Kind::String(text) | Kind::Number(Number::Text(text)) => !matches!(text, "" | "0"),
        Kind::Array | Kind::Object => value.width() > 0,
        Kind::Bool(true) | Kind::Number(Number::Integer(_)) => true,
    };
    let members = unknown.into_iter().flat_map(Value::members);
    let unknown = Vec::from_iter(members.filter(|(_, mask)| mask.holds_true()).map(|it| it.0));
    let mut keys = Vec::with_capacity(object.width());
    for (key, value) in object.members() {
        let is_listed = if is_new {
            value.is_null() && unknown.binary_search_by(|it| order(it, key)).is_err()
        } else {
            is_set(value)
        };
        keys.extend(
            (is_listed && !TAGS.contains(&key) && !MERGED_TAGS.contains(&key)).then_some(key),
        );
    }
    TextList::of(&keys)
}
