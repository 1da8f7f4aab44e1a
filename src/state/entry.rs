//! Reads the objects in one entry of a state, whichever form that has.

use std::borrow::Cow;

use super::nested::StateSection;
use super::object::{Object, StoredForm};
use super::{dynamic, legacy};
use crate::engine::Origin;
use crate::error::{Code, Error, Result};
use crate::json::{Document, Value};
use crate::path;
use crate::row::InstanceKey;
use crate::saved::Release;
use crate::secrets::{Policy, Side};

/// From this release on, a state has its providers' marks on every managed object.
pub(super) const STORES_MARKS: Release = [1, 8, 0];

/// Turns entries into objects, and hands each to `take`.
pub struct ObjectReader<'r> {
    pub origin: &'r Origin,
    pub policy: &'r Policy,
    pub take: &'r mut dyn FnMut(Object<'_>) -> Result<()>,
}

impl ObjectReader<'_> {
    pub fn read(&mut self, section: &StateSection, entry: Value<'_>) -> Result<()> {
        match section {
            StateSection::Resource(release) => self.raw(entry, *release),
            StateSection::LegacyModule => self.legacy(entry),
            StateSection::Shown { module, release } => {
                self.shown(entry, module.as_deref(), *release)
            }
            StateSection::Output { .. } => Ok(()),
        }
    }

    /// A resource of a raw state.
    pub fn raw(&mut self, resource: Value<'_>, release: Release) -> Result<()> {
        let [module, mode, resource_type, name, provider, instances] =
            resource.pick(["module", "mode", "type", "name", "provider", "instances"]);
        let names = names([mode, resource_type, name])?;
        for stored in instances.into_iter().flat_map(Value::elements) {
            let [index, status, deposed, own_provider] =
                stored.pick(["index_key", "status", "deposed", "provider"]);
            let [version, attributes, flat, paths] = stored.pick([
                "schema_version",
                "attributes",
                "attributes_flat",
                "sensitive_attributes",
            ]);
            let [dependencies, depends_on, identity_version] =
                stored.pick(["dependencies", "depends_on", "identity_schema_version"]);
            // Terraform writes the schema's version first; `jq -S` and the like do not.
            let is_reordered =
                attributes.zip(version).is_none_or(|(a, b)| a.nodes().start < b.nodes().start);
            let unwrapped = attributes.and_then(|it| {
                dynamic::unwrapped(it, is_reordered || names[1] == "terraform_data")
            });
            let value = unwrapped.as_ref().map(Document::root).or(attributes).or(flat);
            let mut object = Object::new(
                self.origin,
                self.policy,
                module.and_then(Value::as_str),
                names,
                index.and_then(InstanceKey::of),
            );
            object.identity.provider = provider_name(own_provider.or(provider));
            object.identity.deposed = deposed.and_then(Value::as_name).map(Cow::Borrowed);
            object.tainted = status.and_then(Value::as_str) == Some("tainted");
            (object.schema_version, object.dependencies) = (version, dependencies.or(depends_on));
            object.side = Side { value, paths, ..Side::default() };
            // OpenTofu leaves data sources unmarked, and numbers its releases as Terraform does. So
            // only a member that Terraform 1.12 added shows that a data source has its marks.
            let is_of_opentofu = || {
                object
                    .identity
                    .provider
                    .as_deref()
                    .is_some_and(|it| it.starts_with("registry.opentofu.org/"))
            };
            object.has_provider_marks = match names[0] {
                "managed" => identity_version.is_some() || release >= STORES_MARKS,
                _ => identity_version.is_some() && !is_of_opentofu(),
            };
            object.form = if attributes.is_none() && flat.is_some() {
                StoredForm::Flat
            } else {
                StoredForm::Raw
            };
            (self.take)(object)?;
        }
        Ok(())
    }

    /// A module of a raw state before version 4.
    fn legacy(&mut self, module: Value<'_>) -> Result<()> {
        let [path, resources] = module.pick(["path", "resources"]);
        let module = legacy::module_address(path);
        for (key, resource) in resources.into_iter().flat_map(Value::members) {
            let (mode, resource_type, name, index) = legacy::split_key(key);
            let [primary, tainted, deposed, provider, depends_on] =
                resource.pick(["primary", "tainted", "deposed", "provider", "depends_on"]);
            let mut all = Vec::from_iter(primary.map(|stored| (stored, false, None)));
            all.extend(
                tainted.into_iter().flat_map(Value::elements).map(|stored| (stored, true, None)),
            );
            for (position, stored) in deposed.into_iter().flat_map(Value::elements).enumerate() {
                all.push((stored, false, Some(legacy::deposed_key(position).into())));
            }
            for (stored, tainted, deposed) in all {
                let [id, attributes, meta, flagged] =
                    stored.pick(["id", "attributes", "meta", "tainted"]);
                let values = legacy::attributes_with_id(attributes, id);
                let mut object = Object::new(
                    self.origin,
                    self.policy,
                    module.as_deref(),
                    [mode, resource_type, name],
                    index.map(InstanceKey::Count),
                );
                (object.identity.provider, object.identity.deposed) =
                    (provider_name(provider), deposed);
                object.tainted = tainted || flagged.is_some_and(Value::is_true);
                object.schema_version = meta.and_then(|meta| meta.get("schema_version"));
                (object.dependencies, object.side.value, object.form) =
                    (depends_on, Some(values.root()), StoredForm::Flat);
                (self.take)(object)?;
            }
        }
        Ok(())
    }

    /// One object of `show -json`.
    fn shown(&mut self, stored: Value<'_>, module: Option<&str>, release: Release) -> Result<()> {
        let [address, mode, resource_type, name, index] =
            stored.pick(["address", "mode", "type", "name", "index"]);
        let [provider, version, value, mask] =
            stored.pick(["provider_name", "schema_version", "values", "sensitive_values"]);
        let [depends_on, tainted, deposed] = stored.pick(["depends_on", "tainted", "deposed_key"]);
        let module = module.or_else(|| path::module_of(address?.as_str()?));
        let mut object = Object::new(
            self.origin,
            self.policy,
            module,
            names([mode, resource_type, name])?,
            index.and_then(InstanceKey::of),
        );
        [object.identity.provider, object.identity.deposed] =
            [provider, deposed].map(|text| Some(text?.as_name()?.into()));
        object.tainted = tainted.is_some_and(Value::is_true);
        object.has_provider_marks = release >= [1, 4, 6];
        (object.schema_version, object.dependencies) = (version, depends_on);
        (object.side, object.form) = (Side { value, mask, ..Side::default() }, StoredForm::Shown);
        (self.take)(object)
    }
}

fn names(values: [Option<Value<'_>>; 3]) -> Result<[&str; 3]> {
    match values.map(|value| value?.as_str()) {
        [mode, Some(resource_type), Some(name)] => {
            Ok([mode.unwrap_or("managed"), resource_type, name])
        }
        _ => Err(Error::new(
            Code::WrongInput,
            "a resource has no type or no name, so this is not a state as Terraform writes it",
        )),
    }
}

fn provider_name(configuration: Option<Value<'_>>) -> Option<Cow<'_, str>> {
    provider_in(configuration?.as_name()?).map(Cow::Borrowed)
}

/// The provider in `module.a.provider["SOURCE"].alias`, or before 0.13 in `provider.NAME.alias`.
pub fn provider_in(configuration: &str) -> Option<&str> {
    let mut quotes = memchr::memchr_iter(b'"', configuration.as_bytes());
    match quotes.next() {
        Some(open) => configuration.get(open + 1..quotes.next().unwrap_or(configuration.len())),
        None => configuration.rsplit("provider.").next()?.split('.').next(),
    }
}
