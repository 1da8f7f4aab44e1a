//! Inspects one part of a plan for the search of its secrets. Most entries are ruled out by their bytes.

use std::sync::{Mutex, PoisonError};

use memchr::memmem;

use super::entry::{EntryKind, PlanPart};
use super::envelope::Member;
use super::json_entry::{JsonEntry, each_entry};
use super::json_values::Extent;
use super::prior_state;
use super::reading::PlanReading;
use super::shared_marks::SharedMarks;
use super::usual_change::unpack_all;
use super::values::ChangeValues;
use crate::config::PlanCode;
use crate::engine::Origin;
use crate::error::Result;
use crate::json::{Document, OwnedPiece, OwnedValue, Parser, RawMembers, Value, join};
use crate::saved::{Archive, EntryList, Release, SavedEntry, SavedPlan};
use crate::secrets::{FoundSecrets, Inspected, Inspector, Subject, is_secret_name};
use crate::state::{self, Contents, StateReading, StateSection};

#[derive(Clone, Copy)]
pub struct PartInspection<'a> {
    pub origin: &'a Origin,
    pub reading: &'a PlanReading<'a>,
    /// For a copy, the marks of the plan's objects and the part's position in the plan.
    pub marks: Option<(&'a Mutex<SharedMarks>, usize)>,
}

impl PartInspection<'_> {
    /// `seen` is told of each JSON entry, and whether that is known to have no secret of its own.
    pub fn part(
        &self,
        part: &PlanPart,
        json: &[u8],
        inspector: &mut Inspector<'_>,
        mut seen: impl FnMut(&JsonEntry<'_>, bool) -> Result<()>,
    ) -> Result<()> {
        match (part, self.origin.saved.as_deref()) {
            (PlanPart::Json(kind, envelopes), _) => kind.level().map_or(Ok(()), |level| {
                each_entry(kind, level, json, &unpack_all(envelopes), |entry| {
                    seen(entry, self.json_entry(entry, inspector)?)
                })
            }),
            (PlanPart::JsonVariables { declared, given, value_key }, _) => {
                let sections = [declared, given].map(Option::as_ref);
                inspector
                    .found()
                    .map_or(Ok(()), |found| self.json_variables(sections, value_key, found))
            }
            (PlanPart::Saved(list, range), Some(plan)) => {
                let mut entries = plan.entries(*list)[range.clone()].iter();
                entries.try_for_each(|entry| self.saved_entry(plan, entry, inspector))
            }
            (PlanPart::SavedState(archive, code), Some(plan)) => {
                self.saved_state(plan, archive, code, inspector)
            }
            (PlanPart::SavedVariables(code), Some(plan)) => {
                inspector.found().map_or(Ok(()), |found| self.saved_variables(plan, code, found))
            }
            (_, None) => Ok(()),
        }
    }

    fn json_entry(&self, entry: &JsonEntry<'_>, inspector: &mut Inspector<'_>) -> Result<bool> {
        if !inspector.wants(entry.json.as_bytes(), || entry.may_hold_secret(self.reading)) {
            return Ok(true);
        }
        let names = [entry.text(Member::Address)?, entry.text(Member::Deposed)?];
        let names = names.each_ref().map(|it| it.as_deref().unwrap_or_default());
        let extent = if self.marks.is_some() { Extent::Whole } else { Extent::Distinct };
        entry.with_values(extent, self.reading, |values, _| {
            Ok(self.values(entry.kind, names, values, inspector) && entry.is_resource())
        })
    }

    fn saved_entry(
        &self,
        plan: &SavedPlan,
        entry: &SavedEntry,
        inspector: &mut Inspector<'_>,
    ) -> Result<()> {
        let (PlanReading { policy, schemas, .. }, bytes) = (self.reading, plan.message(entry));
        let may_hold_secret = || {
            plan.unmarked_type(entry, schemas).is_none_or(|name| policy.suspects(name))
                || policy.sees_signs(bytes)
                // A copy also shares what is withheld between the sections of its plan.
                || self.marks.is_some() && plan.may_withhold(entry)
        };
        if !inspector.wants(bytes, may_hold_secret) {
            return Ok(());
        }
        let (kind, mut entry) = (EntryKind::of_saved(plan, entry)?, entry.clone());
        entry.omits_before = entry.actions == ["no-op"] && self.marks.is_none() && !policy.is_plain;
        plan.decode(&entry, self.reading.hints(), |value, _| {
            if let Some((values, members)) = ChangeValues::of_entry(&kind, value, self.reading) {
                let names = [Member::Address, Member::Deposed]
                    .map(|it| members.text(it).unwrap_or_default());
                if !self.values(&kind, names, values, inspector) {
                    inspector.suspect(entry.offset());
                }
            }
            Ok(())
        })
    }

    /// True if the values turn out to have no mark and no secret.
    fn values(
        &self,
        kind: &EntryKind,
        [address, deposed]: [&str; 2],
        values: ChangeValues<'_>,
        inspector: &mut Inspector<'_>,
    ) -> bool {
        let output = kind.output_name().map(|name| ["output.", name].concat());
        values.with_masker(self.origin, self.reading, |masker, values| {
            let resource_type =
                if let Subject::Resource(name) = values.subject { name } else { "" };
            let address = output.as_deref().unwrap_or(address);
            let inspected = Inspected {
                address,
                deposed,
                resource_type,
                masker: &masker,
                has_unknowns: values.unknown.is_some(),
                schema: values.schema,
            };
            self.inspect(kind, &inspected, inspector);
            masker.finds_nothing()
        })
    }

    fn inspect(&self, kind: &EntryKind, inspected: &Inspected<'_>, inspector: &mut Inspector<'_>) {
        inspector.inspect(inspected);
        if let Some((marks, position)) = self.marks {
            marks.lock().unwrap_or_else(PoisonError::into_inner).add(kind, inspected, position);
        }
    }

    fn saved_state(
        &self,
        plan: &SavedPlan,
        archive: &Archive,
        code: &PlanCode,
        inspector: &mut Inspector<'_>,
    ) -> Result<()> {
        let PlanReading { policy, schemas, .. } = self.reading;
        let (policy, schemas) = (policy.clone(), schemas.clone());
        let reading =
            StateReading { contents: Contents::Both, policy, schemas, ..StateReading::default() };
        // A plan that is neither targeted nor failed has a change for every managed object, if it has any.
        let lists_managed = plan.complete != Some(false)
            && plan.errored != Some(true)
            && !plan.entries(EntryList::Changes).is_empty();
        let skips_managed = lists_managed && self.marks.is_none() && !reading.policy.is_plain;
        if skips_managed && code.configuration().is_ok_and(|it| it.lacks_data_sources()) {
            return Ok(());
        }
        prior_state::split(&archive.prior_state()?, |kind, json| {
            let mode = || RawMembers::find_value(json.bytes, "mode").unwrap_or_default();
            let section = match kind.output_name() {
                Some(name) => StateSection::Output { name: name.to_owned() },
                None if skips_managed && mode().starts_with(b"\"managed\"") => return Ok(()),
                None => StateSection::Resource(Release::default()),
            };
            let inspection = state::EntryInspection { origin: self.origin, reading: &reading };
            let has_masks = self.marks.is_some() && !plan.stores_marks("data");
            if !has_masks && !inspection.wants(&section, json.bytes, inspector) {
                return Ok(());
            }
            inspection.each(&section, json.bytes, &mut |it| self.inspect(&kind, it, inspector))
        })
    }

    /// Adds the variables that a saved plan's code declares or names as secrets: their given values, their
    /// defaults and their constant arguments. If the code cannot be read, any given variable may be one.
    fn saved_variables(
        &self,
        plan: &SavedPlan,
        code: &PlanCode,
        found: &mut FoundSecrets,
    ) -> Result<()> {
        let (configuration, policy) = (code.configuration().ok(), &self.reading.policy);
        let given = plan.given_variables()?;
        let given = given.as_ref().map(OwnedValue::to_document);
        for (name, variable) in given.iter().flat_map(|it| it.root().members()) {
            let is_declared = configuration.is_none_or(|it| it.is_secret_variable(name));
            variable
                .get("value")
                .into_iter()
                .for_each(|it| found.add_variable(policy, name, it, is_declared));
        }
        let constants =
            configuration.map(|it| it.secret_values(|name| is_secret_name(name.as_bytes())));
        for secret in constants.into_iter().flatten() {
            let value = secret.value.to_value();
            found.add_variable(policy, secret.name, value.to_document().root(), secret.is_declared);
        }
        Ok(())
    }

    /// Adds the secrets among a module's variables, given their declarations and their values.
    fn json_variables(
        &self,
        sections: [Option<&OwnedPiece>; 2],
        value_key: &str,
        found: &mut FoundSecrets,
    ) -> Result<()> {
        let policy = &self.reading.policy;
        let may_hold_secret = |json: &&OwnedPiece| {
            let declares = |key: &&[u8; 11]| memmem::find(&json.bytes, *key).is_some();
            [b"\"sensitive\"", b"\"ephemeral\""].iter().any(declares)
                || policy.sees_signs(&json.bytes)
        };
        if !sections.iter().flatten().any(may_hold_secret) {
            return Ok(());
        }
        let (mut parsers, mut documents) = ([Parser::default(), Parser::default()], Vec::new());
        for (json, parser) in sections.into_iter().zip(&mut parsers) {
            let parsed =
                json.map(|it| parser.parse(&it.bytes).map_err(|error| error.at(it.offset)));
            documents.push(parsed.transpose()?);
        }
        for (name, [declaration, given]) in
            join([0, 1].map(|it| documents[it].as_ref().map(Document::root)))
        {
            let [default, flags @ ..] =
                declaration.map_or([None; 3], |it| it.pick(["default", "sensitive", "ephemeral"]));
            let is_declared = flags.into_iter().flatten().any(Value::is_true);
            for value in
                [default, given.and_then(|given| given.get(value_key))].into_iter().flatten()
            {
                found.add_variable(policy, name, value, is_declared);
            }
        }
        Ok(())
    }
}
