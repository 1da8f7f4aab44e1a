//! Makes the typed change of one entry: a resource's, an output's or an invoked action's.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use super::code::SavedCode;
use super::entry::{EntryForm, EntryKind, PlanEntry};
use super::envelope::{ActionList, EntryMembers, Member, lacks};
use super::json_entry::JsonEntry;
use super::json_values::Extent;
use super::reading::{ChangeDetail, PlanReading};
use super::search::Plan;
use super::values::ChangeValues;
use crate::config::PlanCode;
use crate::diff::{DiffOptions, Digest, digest_as_saved};
use crate::engine::Origin;
use crate::error::Result;
use crate::jq::UnmaskedValue;
use crate::json::Value;
use crate::path::{self, Address, Key, Step};
use crate::row::{
    Action, ChangeCauses, Comparison, Counts, Effect, Identity, InstanceKey, ResourceChange,
    RowCode, Source,
};
use crate::secrets::{KnownSecrets, Masker, Shown};

/// A change with its real values. Its attributes are compared only if somebody asks for them.
pub struct Planned<'a> {
    pub origin: &'a Origin,
    /// Boxed, since it is large and is handed on many times.
    pub change: Box<ResourceChange<'a>>,
    pub values: ChangeValues<'a>,
    pub comparison: Comparison<'a>,
    /// The digest of what it is imported from, or of what an action is invoked with, if digests were asked for.
    pub import_digest: Digest,
    /// The identity by which the provider knows the old object, if the reader was asked for it. It has no marks.
    pub old_identity: Option<Value<'a>>,
    pub storage: Storage,
    /// The code of its plan, if the reader was asked for it.
    pub code: &'a PlanCode,
    /// The value of the row's field `code`, if the reader was asked for that field.
    pub(super) row_code: Option<RowCode<'a>>,
    pub(super) reader: ChangeReader<'a>,
    pub(super) options: DiffOptions,
    pub(super) unmasked: UnmaskedParts,
    is_diffed: bool,
}

/// How a change was stored, which bears on how its rows spell it.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Json,
    /// In a copy by tfplan-cat, which may be of a saved plan.
    MaskedCopy,
    /// In a saved plan, where a fraction may be a string.
    Saved,
    /// In a saved plan, and some paths stop short at a withheld value.
    SavedAndWithheld,
}

impl Planned<'_> {
    /// Whether a text holds any secret of the whole plan. A tool that shows few values asks this of each,
    /// and the first to ask starts the search. If that fails, every text counts as a secret.
    pub fn holds_secret(&self, text: &str) -> bool {
        let ChangeReader { plan, origin, reading, .. } = self.reader;
        let secrets = plan.and_then(|plan| plan.secrets(origin, reading).ok());
        !reading.policy.reveal
            && secrets.is_none_or(|it| Masker::of_plan(&reading.policy, it).holds_secret(text))
    }

    /// One of the change's paths, cut before the first key that holds a secret of the whole plan.
    pub fn without_secret_keys(&self, path: &str) -> String {
        let steps = path::parse(path).0;
        let is_secret = |step: &Step| matches!(step, Step::Key(key) | Step::Label(_, key) if self.holds_secret(key));
        // The first step is the name of an attribute, or `value`.
        steps
            .iter()
            .skip(1)
            .position(is_secret)
            .map_or_else(|| path.to_owned(), |it| path::spell(&steps[..=it]))
    }

    /// The address of the provider configuration that manages the object. A JSON plan does not say.
    pub fn provider_configuration(&self) -> Option<&str> {
        let EntryForm::Saved(entry) = &self.reader.entry.form else { return None };
        self.origin.saved.as_ref()?.provider_configuration(entry)
    }

    /// Fills in the change's attributes.
    pub fn diff(&mut self) {
        if !std::mem::replace(&mut self.is_diffed, true) {
            self.comparison.diff(&mut self.change, self.options);
        }
    }
}

/// The real values of one change. Each is made once, however many rules read it.
#[derive(Default)]
pub(super) struct UnmaskedParts {
    pub sides: [OnceCell<UnmaskedValue>; 2],
    /// The fields of its row that come from those values, such as `attributes`.
    pub derived: OnceCell<[UnmaskedValue; 6]>,
}

/// Reads one change on a worker.
#[derive(Clone, Copy)]
pub struct ChangeReader<'r> {
    pub entry: &'r PlanEntry,
    pub origin: &'r Origin,
    pub reading: &'r PlanReading<'r>,
    /// The whole plan, unless the tool shows no values.
    pub plan: Option<&'r Plan>,
    /// The plan's secrets, unless they are searched for on demand.
    pub secrets: &'r KnownSecrets,
    pub code: Option<&'r SavedCode>,
    /// Whether a no-op is wanted too.
    pub wants_unchanged: bool,
}

impl<'r> ChangeReader<'r> {
    /// Counts a change of a saved plan, and gives it to `take` unless it is a no-op that nobody asked for.
    /// Returns how many of its values are withheld.
    pub fn read(
        &self,
        counts: &mut Counts,
        take: impl FnOnce(Planned<'_>) -> Result<()>,
    ) -> Result<u64> {
        match (&self.entry.form, &self.origin.saved) {
            (EntryForm::Saved(entry), Some(plan)) => {
                plan.decode(entry, self.reading.hints(), |value, withheld| {
                    self.read_decoded(value, entry.actions, entry.is_import, withheld, counts, take)
                })
            }
            (EntryForm::Decoded(change), _) => {
                self.read_decoded(change.to_document().root(), &["no-op"], false, 0, counts, take)
            }
            _ => Ok(0),
        }
    }

    fn read_decoded(
        &self,
        value: Value<'_>,
        actions: &'static [&'static str],
        is_import: bool,
        withheld: u64,
        counts: &mut Counts,
        take: impl FnOnce(Planned<'_>) -> Result<()>,
    ) -> Result<u64> {
        let Some((mut values, members)) =
            ChangeValues::of_entry(&self.entry.kind, value, self.reading)
        else {
            return Ok(0);
        };
        if let (EntryForm::Saved(entry), Some(plan)) = (&self.entry.form, self.plan) {
            let is_cleared = self.reading.shown == Shown::Values && plan.has_cleared(entry);
            values.sides.iter_mut().for_each(|side| side.lacks_signs = is_cleared);
        }
        let actions = (actions.iter().copied().map(Cow::Borrowed).collect(), Effect::of(actions));
        let index = members.get(Member::Index).and_then(InstanceKey::of);
        let text = |member| Ok(members.text(member).map(Cow::Borrowed));
        let change = self.heading(text, index, actions, is_import)?;
        // An action's row shows its values only on request.
        let withheld =
            if change.action == Action::Invoke && !self.reading.adds_values { 0 } else { withheld };
        if self.count(&change, counts) {
            let storage = if withheld > 0 { Storage::SavedAndWithheld } else { Storage::Saved };
            self.give(change, values, &members, storage, take)?;
        }
        Ok(withheld)
    }

    /// Like [`ChangeReader::read`], for an entry of plan JSON.
    pub fn read_json(
        &self,
        entry: &JsonEntry<'_>,
        counts: &mut Counts,
        take: impl FnOnce(Planned<'_>) -> Result<()>,
    ) -> Result<()> {
        let (envelope, text) = (entry.envelope, |member| entry.text(member));
        let index = match envelope.json(entry.json, Member::Index) {
            Some((index, _)) if index.starts_with('"') => {
                Some(InstanceKey::Key(text(Member::Index)?.unwrap_or_default()))
            }
            index => index.and_then(|(index, _)| index.parse().ok()).map(InstanceKey::Count),
        };
        let change =
            self.heading(text, index, entry.actions()?, envelope.has(Member::Importing))?;
        if !self.count(&change, counts) {
            return Ok(());
        }
        let extent =
            if self.reading.wants_only_differences() { Extent::Differences } else { Extent::Whole };
        let storage = if self.entry.is_masked { Storage::MaskedCopy } else { Storage::Json };
        entry.with_values(extent, self.reading, |values, members| {
            self.give(change, values, members, storage, take)
        })
    }

    fn give(
        &self,
        change: Box<ResourceChange<'_>>,
        mut values: ChangeValues<'_>,
        members: &EntryMembers<'_>,
        storage: Storage,
        take: impl FnOnce(Planned<'_>) -> Result<()>,
    ) -> Result<()> {
        let &ChangeReader { entry, origin, reading, secrets, code, .. } = self;
        values
            .sides
            .iter_mut()
            .for_each(|side| side.is_flagged = entry.is_flagged && !values.has_marks);
        let import_digest = match change.action {
            _ if reading.detail != ChangeDetail::Digests => Digest::default(),
            Action::Invoke => digest_as_saved([
                members.get(Member::Trigger),
                values.sides[1].value,
                values.unknown,
            ]),
            _ => digest_as_saved([members.get(Member::Importing)]),
        };
        values.with_masker(origin, reading, |masker, values| {
            // The new bindings may borrow for as long as they live themselves.
            let (masker, mut change) = (masker.knowing(secrets), change);
            let mut comparison =
                Comparison::new(&mut change, &masker, values.unknown, values.replace_paths);
            comparison.schema = values.schema;
            if reading.adds_values {
                comparison.add_values(&mut change);
            }
            let (options, unmasked) = (reading.diff_options(), UnmaskedParts::default());
            let mut planned = Planned {
                origin,
                change,
                values,
                comparison,
                import_digest,
                old_identity: members.get(Member::BeforeIdentity),
                storage,
                code: code.map_or(&PlanCode::Absent, |it| &it.code),
                row_code: None,
                reader: *self,
                options,
                unmasked,
                is_diffed: false,
            };
            if reading.adds_code {
                planned.row_code = planned.find_code();
            }
            if reading.needs.causes {
                planned.change.causes = Some(planned.causes().unwrap_or_else(|| {
                    Arc::new(ChangeCauses {
                        has_base: reading.base.is_some(),
                        ..ChangeCauses::default()
                    })
                }));
            }
            take(planned)
        })
    }

    /// The row as far as it can be told without the values.
    fn heading<'a>(
        &self,
        text: impl Fn(Member) -> Result<Option<Cow<'a, str>>>,
        index: Option<InstanceKey<'a>>,
        (actions, effect): (ActionList, Effect),
        importing: bool,
    ) -> Result<Box<ResourceChange<'a>>>
    where
        'r: 'a,
    {
        let (origin, kind) = (self.origin, &self.entry.kind);
        let mut identity = match kind.output_name() {
            Some(name) => Identity::output(&origin.file, origin.document, name),
            None => Identity {
                file: Cow::Borrowed(&origin.file),
                document: origin.document,
                address: text(Member::Address)?.ok_or_else(|| lacks("address"))?,
                module: text(Member::Module)?,
                mode: text(Member::Mode)?.unwrap_or(Cow::Borrowed("managed")),
                resource_type: text(Member::Type)?,
                name: text(Member::Name)?,
                index,
                provider: text(Member::Provider)?,
                deposed: text(Member::Deposed)?,
            },
        };
        if *kind == EntryKind::Invocation {
            identify_action(&mut identity);
        }
        let source = if let EntryKind::Change(source) = kind { *source } else { Source::Plan };
        let mut change = Box::new(ResourceChange::new(identity, source, effect.action));
        (change.actions, change.replace_order, change.importing) =
            (actions, effect.order, importing);
        change.stack = Some(Cow::Borrowed(&origin.stack.name));
        change.reason = text(Member::ActionReason)?.or(text(Member::DeferralReason)?);
        change.previous_address =
            text(Member::PreviousAddress)?.filter(|it| *it != change.identity.address);
        change.action = match effect.action {
            Action::NoOp if importing => Action::Import,
            Action::NoOp if change.previous_address.is_some() => Action::Move,
            action => action,
        };
        Ok(change)
    }

    /// Counts a change, and says whether it is wanted.
    fn count(&self, change: &ResourceChange<'_>, counts: &mut Counts) -> bool {
        count(change, counts);
        change.action != Action::NoOp || self.wants_unchanged
    }
}

/// An invocation has no members for its mode, module and key, so they are taken from its address.
fn identify_action(identity: &mut Identity<'_>) {
    identity.mode = Cow::Borrowed("action");
    if let Some(address) = Address::parse(&identity.address) {
        identity.module = Some(address.module.to_owned().into())
            .filter(|module: &Cow<'_, str>| !module.is_empty());
        identity.index = match address.key {
            Key::Count(index) => Some(InstanceKey::Count(index)),
            Key::Each(key) => Some(InstanceKey::Key(key.into_owned().into())),
            Key::None | Key::Unknown => None,
        };
    }
}

/// Counts as Terraform's `Plan:` line does, which leaves out drift, deferrals and data sources.
fn count(change: &ResourceChange<'_>, counts: &mut Counts) {
    let does = |action: &str| u64::from(change.actions.iter().any(|listed| listed == action));
    if change.source != Source::Plan {
        return;
    }
    counts.other += u64::from(change.action == Action::Other);
    if change.identity.mode == "output" {
        counts.outputs += u64::from(change.action != Action::NoOp);
        return;
    }
    counts.import += u64::from(change.importing);
    counts.moved += u64::from(change.previous_address.is_some());
    counts.read += does("read");
    if change.identity.mode == "managed" {
        counts.add += does("create");
        counts.change += does("update");
        counts.destroy += does("delete");
        counts.forget += does("forget");
    }
}
