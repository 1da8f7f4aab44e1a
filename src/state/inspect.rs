//! Inspects one entry of a state for the search of its secrets. Most are ruled out by their bytes.

use memchr::memmem;

use super::entry::ObjectReader;
use super::marks::with_provider_marks;
use super::nested::StateSection;
use super::object::Object;
use super::output::StoredOutput;
use super::reading::StateReading;
use crate::engine::Origin;
use crate::error::Result;
use crate::json::{Parser, RawMembers, length, unquoted};
use crate::secrets::{Inspected, Inspector, KnownSecrets};

#[derive(Clone, Copy)]
pub struct EntryInspection<'a> {
    pub origin: &'a Origin,
    pub reading: &'a StateReading<'a>,
}

impl EntryInspection<'_> {
    /// False if the entry has no secret of its own.
    pub fn inspect(
        &self,
        section: &StateSection,
        json: &[u8],
        inspector: &mut Inspector<'_>,
    ) -> Result<bool> {
        let mut is_suspect = false;
        if self.wants(section, json, inspector) {
            self.each(section, json, &mut |it| {
                inspector.inspect(it);
                is_suspect |= !it.masker.finds_nothing();
            })?;
        }
        Ok(is_suspect)
    }

    /// False if the inspector can tell from an entry's JSON that it need not see the entry.
    pub fn wants(&self, section: &StateSection, json: &[u8], inspector: &Inspector<'_>) -> bool {
        inspector.wants(json, || match section {
            StateSection::Resource(_) | StateSection::Shown { .. } => {
                self.may_hold_secret(json).unwrap_or(true)
            }
            StateSection::LegacyModule | StateSection::Output { .. } => true,
        })
    }

    fn may_hold_secret(&self, json: &[u8]) -> Option<bool> {
        let StateReading { policy, schemas, .. } = self.reading;
        let (keys, mut texts, mut is_settled) = ([b"mode", b"type"], [None, None], false);
        let ends_in_a_list = json.strip_suffix(b"}")?.trim_ascii_end().ends_with(b"]");
        let walked = RawMembers::split(json, |key, rest| {
            // Terraform writes the instances last, so they need no scan for what may follow them.
            is_settled = key == b"instances" && ends_in_a_list && texts.iter().all(Option::is_some);
            let length = (!is_settled).then(|| length(rest))??;
            if let Some(slot) = keys.iter().position(|it| *it == key) {
                // As in the parser, the last of a repeated key counts.
                texts[slot] = unquoted(str::from_utf8(&rest[..length]).ok()?);
            }
            Some(length)
        });
        let ([Some(mode), Some(resource_type)], true) = (texts, is_settled || walked.is_some())
        else {
            return None;
        };
        Some(
            policy.suspects(&resource_type)
                || schemas.may_hold_sensitive(&mode, &resource_type)
                || policy.sees_signs_or_marks(json, has_marks),
        )
    }

    /// Gives `take` each object of an entry, or its output.
    pub fn each(
        &self,
        section: &StateSection,
        json: &[u8],
        take: &mut dyn FnMut(&Inspected<'_>),
    ) -> Result<()> {
        let &EntryInspection { origin, reading } = self;
        Parser::with(|parser| {
            let document = parser.parse(json)?;
            if let StateSection::Output { name } = section {
                let output = StoredOutput::new(
                    name,
                    document.root(),
                    origin,
                    &reading.policy,
                    KnownSecrets::none(),
                );
                let (address, masker) = (&["output.", name].concat(), &output.masker());
                take(&Inspected {
                    address,
                    deposed: "",
                    resource_type: "",
                    masker,
                    has_unknowns: false,
                    schema: None,
                });
                return Ok(());
            }
            let mut inspect = |object: Object<'_>| {
                let (identity, masker) = (&object.identity, &object.masker());
                let [provider, deposed] = [&identity.provider, &identity.deposed]
                    .map(|it| it.as_deref().unwrap_or_default());
                let resource_type = identity.type_name();
                let has_marks = masker.roots().into_iter().flatten().any(|it| it.holds_marks());
                let schema =
                    has_marks.then(|| reading.schemas.get(provider, &identity.mode, resource_type));
                take(&Inspected {
                    address: &identity.address,
                    deposed,
                    resource_type,
                    masker,
                    has_unknowns: false,
                    schema: schema.flatten(),
                });
                Ok(())
            };
            let take = &mut |object: Object<'_>| {
                with_provider_marks(object, origin, reading, &mut inspect).map(drop)
            };
            ObjectReader { origin, policy: &reading.policy, take }.read(section, document.root())
        })
    }
}

/// Whether these bytes start with `sensitive_attributes` that are not empty, or `sensitive_values` that hold a `true`.
fn has_marks(key: &[u8]) -> bool {
    let value = |name: &[u8]| {
        Some(key.strip_prefix(name)?.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start())
    };
    let mask = value(b"sensitive_values\"").map(|it| &it[..length(it).unwrap_or(it.len())]);
    value(b"sensitive_attributes\"").is_some_and(|paths| !paths.starts_with(b"[]"))
        || mask.is_some_and(|mask| memmem::find(mask, b"true").is_some())
}
