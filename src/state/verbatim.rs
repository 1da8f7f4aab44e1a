//! Spares most resources the parser. If the search has found no secret in a resource, and the tool only
//! writes its objects whole, their attributes are copied from its text.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use super::entry::provider_in;
use super::object::{Object, VerbatimFields};
use crate::engine::Origin;
use crate::error::Result;
use crate::json::{
    Compacted, RawMembers, check_utf8, first_escaped, skip_space, string_length, unquoted,
};
use crate::row::InstanceKey;
use crate::secrets::{KnownSecrets, Masker, Policy};

/// A larger entry may have more values than the parser allows.
const MAX_ENTRY: usize = 1 << 20;

/// Gives `take` the objects of a managed resource that has no secret of its own. `None` if it needs
/// the parser after all.
pub fn read_verbatim(
    json: &[u8],
    origin: &Origin,
    (policy, secrets): (&Policy, &KnownSecrets),
    mut take: impl FnMut(Object<'_>) -> Result<()>,
) -> Option<Result<()>> {
    thread_local!(static WRITTEN: RefCell<Compacted> = RefCell::default());
    let json = check_utf8(json).ok().filter(|json| json.len() <= MAX_ENTRY)?;
    WRITTEN.with_borrow_mut(|written| {
        written.reset(json.len());
        let masker = &Masker::of_plan(policy, secrets);
        let Resource { module, mode, resource_type, name, provider, instances } =
            ResourceWalk { json, masker, written }.resource()?;
        // A data source may lack its provider's marks, and then some of its values are withheld.
        let names = [
            mode.as_deref().filter(|it| *it == "managed")?,
            resource_type.as_ref()?,
            name.as_ref()?,
        ];
        let provider = provider.as_deref().filter(|it| !it.is_empty()).and_then(provider_in);
        let written = check_utf8(written.as_bytes()).ok()?;
        Some(instances.into_iter().try_for_each(|instance| {
            let Instance { index, schema_version, dependencies, attributes } = instance;
            let mut object = Object::new(origin, policy, module.as_deref(), names, index);
            let (attributes, dependencies) = (&written[attributes], dependencies.as_slice());
            (object.identity.provider, object.secrets) = (provider.map(Cow::Borrowed), secrets);
            object.verbatim = Some(VerbatimFields { attributes, schema_version, dependencies });
            take(object)
        }))
    })
}

#[derive(Default)]
struct Resource<'a> {
    module: Option<Cow<'a, str>>,
    mode: Option<Cow<'a, str>>,
    resource_type: Option<Cow<'a, str>>,
    name: Option<Cow<'a, str>>,
    provider: Option<Cow<'a, str>>,
    instances: Vec<Instance<'a>>,
}

#[derive(Default)]
struct Instance<'a> {
    index: Option<InstanceKey<'a>>,
    schema_version: Option<u64>,
    dependencies: Vec<Cow<'a, str>>,
    /// Their place among those that have been written.
    attributes: Range<usize>,
}

/// A method that takes the `rest` of the resource's text reads the value there, and gives its length.
struct ResourceWalk<'a, 'w> {
    json: &'a str,
    masker: &'w Masker<'w>,
    written: &'w mut Compacted,
}

impl<'a> ResourceWalk<'a, '_> {
    fn resource(&mut self) -> Option<Resource<'a>> {
        let mut resource = Resource::default();
        RawMembers::split(self.json.as_bytes(), |key, rest| {
            let name = match key {
                b"module" => &mut resource.module,
                b"mode" => &mut resource.mode,
                b"type" => &mut resource.resource_type,
                b"name" => &mut resource.name,
                b"provider" => &mut resource.provider,
                b"instances" if resource.instances.is_empty() => {
                    return elements(rest, |rest| self.instance(rest, &mut resource.instances));
                }
                b"instances" => return None,
                _ => return self.other(key, rest),
            };
            // The search may have gone by the first of two such keys.
            name.is_none().then(|| self.string(rest, |text| *name = Some(text)))?
        })?;
        Some(resource)
    }

    fn instance(&mut self, rest: &[u8], instances: &mut Vec<Instance<'a>>) -> Option<usize> {
        let mut instance = Instance::default();
        let Instance { index, schema_version, dependencies, attributes } = &mut instance;
        let length = RawMembers::split(rest, |key, rest| match key {
            b"index_key" if rest.starts_with(b"\"") => {
                self.string(rest, |key| *index = Some(InstanceKey::Key(key)))
            }
            b"index_key" => self.count(rest, |count| *index = Some(InstanceKey::Count(count))),
            b"schema_version" => self.count(rest, |version| *schema_version = Some(version)),
            b"attributes" => {
                // A wrapper that is spelled the other way round is out of order, and so refused anyway.
                let may_be_wrapper =
                    |previous: &[u8], key: &str| key == "value" && previous == b"type";
                let start = self.written.as_bytes().len();
                let length =
                    self.masker.push_verbatim(self.written, self.text(rest)?, may_be_wrapper);
                *attributes = start..self.written.as_bytes().len();
                length
            }
            b"dependencies" if dependencies.is_empty() => elements(rest, |rest| {
                self.string(rest, |it| dependencies.extend(Some(it).filter(|it| !it.is_empty())))
            }),
            b"dependencies" | b"depends_on" | b"status" | b"deposed" | b"provider" => None,
            _ => self.other(key, rest),
        })?;
        (!instance.attributes.is_empty()).then(|| instances.push(instance))?;
        Some(length)
    }

    fn text(&self, rest: &[u8]) -> Option<&'a str> {
        self.json.get(self.json.len() - rest.len()..)
    }

    #[inline]
    fn string(&self, rest: &[u8], take: impl FnOnce(Cow<'a, str>)) -> Option<usize> {
        let text = self.text(rest)?.strip_prefix('"')?;
        if let Some(plain) = first_escaped(text.as_bytes()).filter(|&end| rest[1 + end] == b'"') {
            take(text.get(..plain)?.into());
            return Some(plain + 2);
        }
        let length = string_length(rest)?;
        unquoted(self.text(rest)?.get(..length)?).map(take).map(|()| length)
    }

    fn count(&mut self, rest: &[u8], take: impl FnOnce(u64)) -> Option<usize> {
        let length = self.written.check(self.text(rest)?)?;
        self.text(rest)?[..length]
            .parse()
            .ok()
            .map(|count: u32| take(count.into()))
            .map(|()| length)
    }

    /// A member that no row shows. A key with an escape might spell any name.
    fn other(&mut self, key: &[u8], rest: &[u8]) -> Option<usize> {
        first_escaped(key).is_none().then(|| self.written.check(self.text(rest)?))?
    }
}

/// Like [`RawMembers::split`], for an array that is not empty.
fn elements(array: &[u8], mut element: impl FnMut(&[u8]) -> Option<usize>) -> Option<usize> {
    let mut rest = array.strip_prefix(b"[")?;
    loop {
        rest = &rest[skip_space(rest, 0)..];
        match rest.get(skip_space(rest, element(rest)?)..)? {
            [b',', more @ ..] => rest = more,
            [b']', after @ ..] => return Some(array.len() - after.len()),
            _ => return None,
        }
    }
}
