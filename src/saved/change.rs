//! Decodes the change of a resource or an output, with the marks that `show -json` would add.

use super::index::{EntryList, SavedEntry, SavedPlan};
use super::masks::{Paths, is_unknown, push_list, push_mask, push_path, push_value};
use super::msgpack::{NodeKind, Tape, Texts};
use super::protobuf::{Field, pick, repeated};
use super::sections::push_instance_key;
use super::shapes::SeenMarks;
use super::withhold::{Hints, Inference, settle, withhold_all, withhold_unlisted};
use super::{malformed, parse_address};
use crate::error::Result;
use crate::json::{Document, ObjectBuilder};
use crate::path::{Address, Key, Mode, provider_source};
use crate::schema::{Schema, Schemas, Type};

/// Each `action_reason`, from number 1 on. The last three are OpenTofu's.
const REASONS: [&str; 16] = [
    "replace_because_tainted",
    "replace_by_request",
    "replace_because_cannot_update",
    "delete_because_no_resource_config",
    "delete_because_wrong_repetition",
    "delete_because_count_index",
    "delete_because_each_key",
    "delete_because_no_module",
    "replace_by_triggers",
    "read_because_config_unknown",
    "read_because_dependency_pending",
    "delete_because_no_move_target",
    "read_because_check_nested",
    "delete_because_enabled_false",
    "forgot_because_lifecycle_destroy_in_state",
    "forgot_because_lifecycle_destroy_in_config",
];

/// The two values of a change, with the marks that the file and the schema give them.
struct StoredSides<'a> {
    before: Tape<'a>,
    after: Tape<'a>,
    after_paths: Paths<'a>,
}

impl<'a> StoredSides<'a> {
    fn read(
        change: &'a [u8],
        actions: &[&str],
        value_type: &Type,
        texts: &'a Texts,
    ) -> Result<StoredSides<'a>> {
        let stored = repeated(change, 2).take(3).collect::<Result<Vec<_>>>()?;
        let (before, after) = match (actions, stored.as_slice()) {
            // An ephemeral value is never shown.
            (["open"], _) => (None, None),
            (["no-op"], &[value]) => (Some(value), Some(value)),
            (["create"], &[after]) => (None, Some(after)),
            (["delete" | "forget"], &[before]) => (Some(before), None),
            (["read" | "update" | "unknown"] | [_, _], &[before, after]) => {
                (Some(before), Some(after))
            }
            // There is no telling which side a lone value is.
            (["unknown"], _) => (None, None),
            _ => return Err(malformed("a change")),
        };
        let decode = |value: Option<&'a [u8]>| {
            value.map_or(Ok(Tape::null()), |value| Tape::decode_object(value, value_type, texts))
        };
        let mut before = decode(before)?;
        let mut after = if actions == ["no-op"] { before.clone() } else { decode(after)? };
        let after_paths = Paths::read(change, 4)?;
        Paths::read(change, 3)?.mark(&mut before);
        after_paths.mark(&mut after);
        Ok(StoredSides { before, after, after_paths })
    }

    /// Adds the values and their masks, and returns how many values are withheld.
    fn push(
        &mut self,
        change: &mut ObjectBuilder<'_, 'a>,
        actions: &[&'static str],
        is_output: bool,
        texts: &'a Texts,
    ) -> u64 {
        change
            .key("actions")
            .push_container(false, actions.iter(), |out, action| out.push_str(action));
        let before = change.key("before");
        before.reserve(2 * (self.before.nodes.len() + self.after.nodes.len()) + 64);
        push_value(before, &self.before, 0, texts);
        if !is_unknown(&self.after.nodes[0]) {
            push_value(change.key("after"), &self.after, 0, texts);
        }
        match change.key("after_unknown") {
            out if self.after.holds_unknown() => push_mask(out, &self.after, 0, is_unknown),
            out if is_output => out.push_bool(false),
            out => drop(out.open_object()),
        }
        for (key, side) in [("before_sensitive", &self.before), ("after_sensitive", &self.after)] {
            let (out, is_marked) =
                (change.key(key), side.nodes.iter().any(|node| node.is_sensitive));
            if is_output {
                out.push_bool(is_marked);
            } else if is_marked || side.nodes.len() == 1 {
                push_mask(out, side, 0, |node| node.is_sensitive);
            } else {
                // Terraform lists every container even in a mask that marks nothing, which means the same.
                out.push_container(!matches!(side.nodes[0].kind, NodeKind::Array), 0..0, |_, _| {});
            }
        }
        let mut total = 0;
        for (key, side) in
            [("before_withheld", &mut self.before), ("after_withheld", &mut self.after)]
        {
            let count = settle(side);
            if count > 0 {
                push_mask(change.key(key), side, 0, |node| node.is_withheld);
            }
            total += count;
        }
        total
    }
}

impl SavedPlan {
    pub(super) fn push_output<'a>(
        &'a self,
        out: &mut Document<'a>,
        entry: &SavedEntry,
        texts: &'a Texts,
    ) -> Result<()> {
        let [change, sensitive] = pick(self.message(entry), [2, 3])?;
        let mut sides = StoredSides::read(change.bytes()?, entry.actions, &Type::Any, texts)?;
        // An output's mask is one flag, which serves both sides.
        let is_sensitive = sensitive.flag()?;
        for side in [&mut sides.before, &mut sides.after] {
            side.nodes[0].is_sensitive |= is_sensitive;
        }
        sides.push(&mut out.open_object(), entry.actions, true, texts);
        Ok(())
    }

    /// Returns how many values are withheld.
    pub(super) fn push_resource<'a>(
        &self,
        out: &mut Document<'a>,
        entry: &SavedEntry,
        message: &'a [u8],
        hints: Hints<'_>,
        texts: &'a Texts,
    ) -> Result<u64> {
        let [spelled, previous, deposed, provider, change, reason] =
            pick(message, [13, 14, 7, 8, 9, 12])?;
        let (address, provider) =
            (parse_address(spelled.text()?)?, provider_source(provider.text()?));
        let schema = hints.schemas.find(provider, address.mode.as_str(), address.resource_type);
        let block = schema.and_then(|it| it.block(self.locked_major(provider)));
        let mut sides =
            StoredSides::read(change.bytes()?, entry.actions, block.unwrap_or(&Type::Any), texts)?;
        let both = [&mut sides.before, &mut sides.after];
        match schema.filter(|_| block.is_some()) {
            Some(Schema::Given(_)) => both.into_iter().for_each(withhold_unlisted),
            Some(Schema::BuiltIn(_)) if !both.iter().any(|side| side.holds_unlisted()) => {}
            Some(Schema::BuiltIn(_)) => self.infer_marks(&mut sides, entry, &address, hints),
            None => {
                both.into_iter().for_each(Tape::unlist_all);
                self.infer_marks(&mut sides, entry, &address, hints);
            }
        }
        if entry.omits_before {
            sides.before = Tape::null();
        }

        let mut resource = out.open_object();
        resource.text("address", spelled.text()?);
        if entry.is_move {
            resource.text("previous_address", previous.text()?);
        }
        resource.text("module_address", address.module);
        resource.text("mode", address.mode.as_str());
        resource.text("type", address.resource_type);
        resource.text("name", address.name);
        match &address.key {
            Key::Unknown => resource.key("index_unknown").push_bool(true),
            key => push_instance_key(&mut resource, "index", key, texts),
        }
        resource.text("provider_name", provider);
        resource.text("deposed", deposed.text()?);

        let mut object = resource.key("change").open_object();
        let withheld = sides.push(&mut object, entry.actions, false, texts);
        if repeated(message, 11).next().is_some() {
            push_list(object.key("replace_paths"), repeated(message, 11), |out, path| {
                push_path(out, path?, texts)
            })?;
        }
        push_import(&mut object, change.bytes()?, hints.adds_identities, texts)?;
        drop(object);
        let reasons = if self.is_opentofu { &REASONS[..] } else { &REASONS[..13] };
        let reason =
            usize::try_from(reason.number()?.wrapping_sub(1)).ok().and_then(|n| reasons.get(n));
        resource.text("action_reason", reason.unwrap_or(&""));

        Ok(withheld)
    }

    /// Makes up for the marks that the file may lack on the attributes that no schema covers.
    fn infer_marks(
        &self,
        StoredSides { before, after, after_paths }: &mut StoredSides<'_>,
        entry: &SavedEntry,
        address: &Address<'_>,
        hints: Hints<'_>,
    ) {
        if !self.stores_marks(address.mode.as_str())
            || entry.list == EntryList::Deferred
            || entry.actions == ["unknown"]
        {
            withhold_all(before);
            return withhold_all(after);
        }
        match entry.actions {
            ["create" | "no-op" | "read"] => {}
            // The new side's marks are whole. The old side has none if its state is old.
            ["update"] => {
                let paired = after_paths.find(before);
                if paired.iter().any(|&node| !before.nodes[node].is_sensitive) {
                    let inference = Inference { paired: &paired, ..Inference::default() };
                    inference.apply(before, Some(&SeenMarks::of(after)));
                }
            }
            _ => {
                let old = (entry.actions.len() == 2).then(|| SeenMarks::of(before));
                let by_name = Inference {
                    is_secret_name: Some(hints.is_secret_name),
                    ..Inference::default()
                };
                // An object that has vanished was never refreshed, so it has only its state's marks.
                let withholds_suspects = entry.list == EntryList::Drift;
                Inference { withholds_suspects, ..by_name }.apply(before, None);
                Inference { withholds_unseen: true, ..by_name }.apply(after, old.as_ref());
                // An old state has no marks, which other resources of the type may make up for.
                if let Some(siblings) = self.sibling_marks(address.resource_type) {
                    let inference = Inference { withholds_marked: true, ..Inference::default() };
                    inference.apply(before, Some(siblings));
                    inference.apply(after, Some(siblings));
                }
            }
        }
    }

    /// The marks on the new sides of the creates, updates and no-ops of a type, if it has any.
    fn sibling_marks(&self, resource_type: &str) -> Option<&SeenMarks> {
        let siblings = self.siblings(resource_type)?;
        Some(siblings.marks.get_or_init(|| {
            let mut marks = SeenMarks::default();
            for entry in &siblings.entries {
                // The error of a sibling that cannot be decoded is reported when its own row is made.
                if let Ok(after) = self.new_side(entry, &Texts::with_capacity(1)) {
                    marks.learn(&after, 0);
                }
            }
            marks
        }))
    }

    fn new_side<'a>(&'a self, entry: &SavedEntry, texts: &'a Texts) -> Result<Tape<'a>> {
        let change = pick(self.message(entry), [9])?[0].bytes()?;
        let mut after = Tape::decode_object(pick(change, [2])?[0].bytes()?, &Type::Any, texts)?;
        Paths::read(change, 4)?.mark(&mut after);
        Ok(after)
    }

    /// The schema of a changed resource's type, and its provider's full name.
    fn schema<'s>(&self, entry: &SavedEntry, schemas: &'s Schemas) -> Option<(Schema<'s>, &str)> {
        let (mode, resource_type) = self.kind_of(entry)?;
        let provider = provider_source(self.provider_configuration(entry)?);
        Some((schemas.find(provider, mode.as_str(), resource_type)?, provider))
    }

    /// The `schema_version` of a changed resource. `stored` is the state's for a managed type of that name.
    pub fn schema_version(
        &self,
        entry: &SavedEntry,
        schemas: &Schemas,
        stored: Option<u64>,
    ) -> Option<u64> {
        let stored = stored.filter(|_| matches!(self.kind_of(entry), Some((Mode::Managed, _))));
        self.schema(entry, schemas).map_or(stored, |(schema, provider)| {
            schema.version(self.locked_major(provider), stored)
        })
    }

    /// The type of a changed resource, if neither the plan nor a schema marks any of its values.
    pub fn unmarked_type(&self, entry: &SavedEntry, schemas: &Schemas) -> Option<&str> {
        let (mode, name) = self.kind_of(entry).filter(|_| !entry.has_marks)?;
        (!schemas.may_hold_sensitive(mode.as_str(), name)).then_some(name)
    }

    /// False if the plan has all the marks of a change, so that none of its values is withheld.
    pub fn may_withhold(&self, entry: &SavedEntry) -> bool {
        !(matches!(entry.actions, ["create" | "no-op" | "read" | "update"])
            && self.kind_of(entry).is_some_and(|(mode, _)| self.stores_marks(mode.as_str())))
    }
}

/// Adds what a change says about an import, and the object's identities.
fn push_import<'a>(
    object: &mut ObjectBuilder<'_, 'a>,
    change: &'a [u8],
    adds_identities: bool,
    texts: &'a Texts,
) -> Result<()> {
    let push_identity =
        |object: &mut ObjectBuilder<'_, 'a>, key: &'a str, identity: Field<'a>| -> Result<()> {
            if identity.is_present() {
                let tape = Tape::decode(identity.bytes()?, &Type::Any)?;
                if tape.nodes.len() > 1 {
                    push_value(object.key(key), &tape, 0, texts);
                }
            }
            Ok(())
        };
    let [importing, generated, before_identity, after_identity] = pick(change, [5, 6, 7, 8])?;
    if importing.is_present() {
        let [id, unknown, identity] = match pick(importing.bytes()?, [1, 2, 3])? {
            // OpenTofu 1.12 has the identity in the field where Terraform has the flag.
            [id, identity @ Field::Bytes(_), _] => [id, Field::Absent, identity],
            fields => fields,
        };
        let mut import = object.key("importing").open_object();
        import.text("id", id.text()?);
        if unknown.flag()? {
            import.key("unknown").push_bool(true);
        }
        push_identity(&mut import, "identity", identity)?;
    }
    object.text("generated_config", generated.text()?);
    if adds_identities {
        push_identity(object, "before_identity", before_identity)?;
        push_identity(object, "after_identity", after_identity)?;
    }
    Ok(())
}
