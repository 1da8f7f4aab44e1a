//! Reads the objects in one entry of a state, whichever form that has.

use super::object::{Form, Object};
use super::{dynamic, legacy};
use crate::error::{Code, Error, Result};
use crate::input::stream::Origin;
use crate::json::{Parser, Value};
use crate::mask::{Marks, Masked, Rules};
use crate::path::{self, PathTree};
use crate::row::{Index, Instance};

type Take<'t> = &'t mut dyn FnMut(Object<'_>) -> Result<()>;

/// A resource of a raw state.
pub fn raw(resource: Value<'_>, origin: &Origin, rules: &Rules, take: Take<'_>) -> Result<()> {
    let [module, mode, resource_type, name, provider, instances] =
        resource.pick(["module", "mode", "type", "name", "provider", "instances"]);
    let names = names([mode, resource_type, name])?;
    for stored in instances.into_iter().flat_map(Value::elements) {
        let [
            index,
            status,
            deposed,
            schema_version,
            attributes,
            flat,
            sensitive,
            dependencies,
            depends_on,
            own_provider,
        ] = stored.pick([
            "index_key",
            "status",
            "deposed",
            "schema_version",
            "attributes",
            "attributes_flat",
            "sensitive_attributes",
            "dependencies",
            "depends_on",
            "provider",
        ]);
        let instance = Instance {
            provider: provider_name(own_provider.or(provider)),
            tainted: status.and_then(Value::as_str) == Some("tainted"),
            deposed: deposed.and_then(Value::to_name),
            schema_version: schema_version.and_then(count),
            dependencies: texts(dependencies.or(depends_on)),
            ..instance(origin, module.and_then(Value::as_str), names, index.and_then(Index::of))
        };
        let form = if attributes.is_none() && flat.is_some() { Form::Flat } else { Form::Raw };
        // Terraform writes the schema's version first; `jq -S` and the like do not.
        let reordered =
            attributes.zip(schema_version).is_none_or(|(a, b)| a.nodes().start < b.nodes().start);
        let any_order = reordered || instance.resource_type == "terraform_data";
        let unwrapped = attributes.and_then(|attributes| dynamic::unwrapped(attributes, any_order));
        let paths =
            sensitive.into_iter().flat_map(Value::elements).map(|path| path.elements().map(step));
        let paths = PathTree::new(paths);
        with_values(unwrapped, attributes.or(flat), |mut marks| {
            paths.iter().for_each(|paths| marks.declare_paths(paths));
            take(Object::new(instance, marks, form, rules))
        })?;
    }
    Ok(())
}

/// The key or index in a step of a sensitive path.
fn step(step: Value<'_>) -> Value<'_> {
    let value = step.get("value").unwrap_or(step);
    value.get("value").unwrap_or(value)
}

/// A module of a raw state before version 4.
pub fn legacy(module: Value<'_>, origin: &Origin, rules: &Rules, take: Take<'_>) -> Result<()> {
    let [path, resources] = module.pick(["path", "resources"]);
    let module = legacy::module_address(path);
    for (key, resource) in resources.into_iter().flat_map(Value::members) {
        let (mode, resource_type, name, index) = legacy::split_key(key);
        let [primary, tainted, deposed, provider, depends_on] =
            resource.pick(["primary", "tainted", "deposed", "provider", "depends_on"]);
        let tainted =
            tainted.into_iter().flat_map(Value::elements).map(|object| (object, true, None));
        let deposed = deposed.into_iter().flat_map(Value::elements).enumerate();
        let deposed =
            deposed.map(|(position, object)| (object, false, Some(legacy::deposed_key(position))));
        for (object, tainted, deposed) in
            primary.map(|object| (object, false, None)).into_iter().chain(tainted).chain(deposed)
        {
            let [id, attributes, meta, flagged] =
                object.pick(["id", "attributes", "meta", "tainted"]);
            let instance = Instance {
                provider: provider_name(provider),
                tainted: tainted || flagged.is_some_and(Value::is_true),
                deposed,
                schema_version: meta.and_then(|meta| meta.get("schema_version")).and_then(count),
                dependencies: texts(depends_on),
                ..instance(
                    origin,
                    module.as_deref(),
                    [mode, resource_type, name],
                    index.map(Index::Count),
                )
            };
            let values = legacy::attributes_with_id(attributes, id);
            with_values(Some(values), None, |marks| {
                take(Object::new(instance, marks, Form::Flat, rules))
            })?;
        }
    }
    Ok(())
}

/// One object of `show -json`.
pub fn shown(
    object: Value<'_>,
    module: Option<&str>,
    origin: &Origin,
    rules: &Rules,
    take: Take<'_>,
) -> Result<()> {
    let [
        address,
        mode,
        resource_type,
        name,
        index,
        provider,
        schema_version,
        values,
        mask,
        depends_on,
        tainted,
        deposed,
    ] = object.pick([
        "address",
        "mode",
        "type",
        "name",
        "index",
        "provider_name",
        "schema_version",
        "values",
        "sensitive_values",
        "depends_on",
        "tainted",
        "deposed_key",
    ]);
    let module = module.or_else(|| path::module_of(address?.as_str()?));
    let instance = Instance {
        provider: provider.and_then(Value::to_name),
        tainted: tainted.is_some_and(Value::is_true),
        deposed: deposed.and_then(Value::to_name),
        schema_version: schema_version.and_then(count),
        dependencies: texts(depends_on),
        ..instance(origin, module, names([mode, resource_type, name])?, index.and_then(Index::of))
    };
    let mut marks = Marks::new(values);
    mask.into_iter().for_each(|mask| marks.declare(mask, &mut Marks::new(None)));
    take(Object::new(instance, marks, Form::Shown, rules))
}

/// Calls `then` with the `rewritten` values if there are any, and else with those `stored`.
fn with_values(
    rewritten: Option<String>,
    stored: Option<Value<'_>>,
    then: impl FnOnce(Marks<'_>) -> Result<()>,
) -> Result<()> {
    match rewritten {
        Some(json) => then(Marks::new(Some(Parser::default().parse(json.as_bytes())?.root()))),
        None => then(Marks::new(stored)),
    }
}

/// An instance of which only the address is known.
fn instance(
    origin: &Origin,
    module: Option<&str>,
    [mode, resource_type, name]: [&str; 3],
    index: Option<Index>,
) -> Instance {
    let module = module.filter(|module| !module.is_empty());
    let prefix = [module, Some(mode).filter(|&mode| mode != "managed")];
    let mut address = String::with_capacity(128);
    address.extend(
        prefix
            .into_iter()
            .flatten()
            .chain([resource_type])
            .flat_map(|step| [step, "."])
            .chain([name]),
    );
    match &index {
        Some(Index::Count(index)) => path::push_index(&mut address, *index as usize),
        Some(Index::Key(key)) => path::push_instance_key(&mut address, key),
        None => {}
    }
    Instance {
        file: origin.file.clone(),
        document: origin.document,
        address,
        module: module.map(str::to_owned),
        mode: mode.to_owned(),
        resource_type: resource_type.to_owned(),
        name: name.to_owned(),
        index,
        provider: None,
        tainted: false,
        deposed: None,
        schema_version: None,
        dependencies: Vec::new(),
        values: Masked::NULL,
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

/// The provider in `module.a.provider["SOURCE"].alias`, or before 0.13 in `provider.NAME.alias`.
fn provider_name(configuration: Option<Value<'_>>) -> Option<String> {
    let configuration = configuration?.as_str().filter(|text| !text.is_empty())?;
    let name = match configuration.split_once('"') {
        Some((_, source)) => source.split('"').next(),
        None => configuration.rsplit("provider.").next()?.split('.').next(),
    };
    name.map(str::to_owned)
}

/// Old states write their numbers as strings.
fn count(value: Value<'_>) -> Option<u64> {
    value.as_index().map(|count| count as u64).or_else(|| value.as_str()?.parse().ok())
}

fn texts(list: Option<Value<'_>>) -> Vec<String> {
    list.into_iter().flat_map(Value::elements).filter_map(Value::to_name).collect()
}
