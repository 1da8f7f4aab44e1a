//! What changed between two states. The old one is held, and the new one streams past it.

use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;

use crate::diff::{self, Change};
use crate::error::Result;
use crate::json::{Parser, push_value};
use crate::mask::{Marks, Rules};
use crate::row::{Action, Compared, Resource, Source, State};
use crate::state::{Fingerprint, Form, Repeats, Stored};

/// An object or an output, apart from the buffer that it was read from.
pub struct Held {
    resource: Resource,
    /// `[values, mask]`, compact and with its keys in order, so that equal objects give equal text.
    /// The values are real.
    json: String,
    /// An output has none.
    form: Option<Form>,
    tainted: bool,
    entry: Option<Fingerprint>,
}

impl Held {
    pub fn new(stored: Stored<'_>) -> Held {
        let (resource, marks, form, tainted, entry) = match stored {
            Stored::Output(output) => {
                let origin = output.origin;
                (
                    Resource::output(&origin.file, origin.document, Source::State, output.name),
                    output.marks,
                    None,
                    false,
                    None,
                )
            }
            Stored::Object(object) => {
                let instance = object.instance;
                let resource = Resource {
                    module: instance.module,
                    mode: instance.mode,
                    resource_type: Some(instance.resource_type),
                    name: Some(instance.name),
                    index: instance.index,
                    provider: instance.provider,
                    deposed: instance.deposed,
                    ..Resource::new(
                        &instance.file,
                        instance.document,
                        Source::State,
                        instance.address,
                    )
                };
                (resource, object.marks, Some(object.form), instance.tainted, object.entry)
            }
        };
        let mut json = String::from("[");
        if let Some(root) = marks.root() {
            json.reserve(root.value.written_length());
            push_value(&mut json, root.value);
            json.push(',');
            root.push_mask(&mut json);
        }
        json.push(']');
        json.shrink_to_fit();
        Held { resource, json, form, tainted, entry }
    }

    fn key(&self) -> (String, Option<String>) {
        (self.resource.address.clone(), self.resource.deposed.clone())
    }
}

#[derive(Default)]
pub struct OldState {
    /// Each with whether the new state has it too.
    held: Vec<(Held, AtomicBool)>,
    positions: HashMap<(String, Option<String>), usize>,
    repeats: Repeats,
}

impl OldState {
    pub fn extend(&mut self, batch: Vec<Held>) {
        for held in batch {
            held.entry.into_iter().for_each(|entry| self.repeats.expect(entry));
            self.positions.insert(held.key(), self.held.len());
            self.held.push((held, AtomicBool::new(false)));
        }
    }
}

pub struct StateDiff<'a> {
    old: OldState,
    rules: &'a Rules,
    options: diff::Options,
    mixes_forms: AtomicBool,
}

impl<'a> StateDiff<'a> {
    pub fn new(old: OldState, rules: &'a Rules, options: diff::Options) -> StateDiff<'a> {
        StateDiff { old, rules, options, mixes_forms: AtomicBool::new(false) }
    }

    /// What the reader of the new state may pass over.
    pub fn repeats(&self) -> &Repeats {
        &self.old.repeats
    }

    /// The row for something in the new state, unless it is as it was.
    pub fn change(&self, new: &Held) -> Result<Option<Resource>> {
        let Some((old, kept)) =
            self.old.positions.get(&new.key()).map(|&position| &self.old.held[position])
        else {
            return self.compare(Action::Create, new, [None, Some(new)]).map(Some);
        };
        kept.store(true, Ordering::Relaxed);
        if (old.form == Some(Form::Flat)) != (new.form == Some(Form::Flat)) {
            self.mixes_forms.store(true, Ordering::Relaxed);
        }
        if old.json == new.json && old.tainted == new.tainted {
            return Ok(None);
        }
        let mut resource = self.compare(Action::Update, new, [Some(old), Some(new)])?;
        if old.tainted != new.tainted {
            resource.reason = Some(if new.tainted { "tainted" } else { "untainted" }.to_owned());
            return Ok(Some(resource));
        }
        // `show -json` adds the marks of the provider's schema, which a raw state may lack.
        let is_real = |change: Change| {
            change != Change::Invisible && (change != Change::Sensitivity || old.form == new.form)
        };
        resource.attributes.retain(|attribute| is_real(attribute.change));
        Ok(Some(resource).filter(|resource| !resource.attributes.is_empty()))
    }

    /// The rows for what the new state, in `file`, turned out not to have.
    pub fn deletions(&self, file: &str) -> impl Iterator<Item = Result<Resource>> {
        let gone = self.old.held.iter().filter(|(old, kept)| {
            !kept.load(Ordering::Relaxed)
                && !old.entry.is_some_and(|entry| self.repeats().has_met(entry))
        });
        gone.map(|(old, _)| {
            Ok(Resource {
                file: file.to_owned(),
                ..self.compare(Action::Delete, old, [Some(old), None])?
            })
        })
    }

    /// Why more may differ than has changed.
    pub fn warnings(&self, [old, new]: [&State; 2]) -> impl Iterator<Item = &'static str> {
        let unrelated =
            old.lineage.is_some() && new.lineage.is_some() && old.lineage != new.lineage;
        let lineage = "the lineage differs: these are two states, not two versions of one";
        let flat = "one state is from before Terraform 0.12, and holds each attribute as a string under a flat \
                    key such as `tags.%`. The other nests typed values, so most attributes differ in form alone";
        [(unrelated, lineage), (self.mixes_forms.load(Ordering::Relaxed), flat)]
            .into_iter()
            .filter_map(|(holds, warning)| holds.then_some(warning))
    }

    fn compare(
        &self,
        action: Action,
        subject: &Held,
        sides: [Option<&Held>; 2],
    ) -> Result<Resource> {
        let mut resource = Resource {
            action,
            actions: vec![action.as_str().to_owned()],
            ..subject.resource.clone()
        };
        let [before, after] = sides.map(|side| side.map_or("[]", |held| &held.json));
        let (json, mut parser) = (format!("[{before},{after}]"), Parser::default());
        let document = parser.parse(json.as_bytes())?;
        let mut halves = document.root().elements();
        let sides = std::array::from_fn(|_| {
            let mut parts = halves.next().into_iter().flat_map(|half| half.elements());
            let mut marks = Marks::new(parts.next());
            parts.for_each(|mask| marks.declare(mask, &mut Marks::new(None)));
            marks.guess(resource.resource_type.as_deref().unwrap_or_default());
            marks
        });
        let compared = Compared::new(sides, &resource, self.rules);
        compared.describe(&mut resource);
        resource.attributes = compared.attributes(action, self.options);
        Ok(resource)
    }
}
