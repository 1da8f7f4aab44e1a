//! The row of kind `resource`, and how the two sides of a change fill it.

use std::borrow::Cow;
use std::sync::Arc;

use super::action::{Action, ReplaceOrder, Source};
use super::attributes::Attributes;
use super::causes::{CAUSES, ChangeCauses};
use super::cell::Cell;
use super::fields::{RowKind, VALUES};
use super::object::{Identity, owned};
use super::record::Row;
use crate::diff::{DiffOptions, Digest, Sides, Sink, diff, digest};
use crate::json::{Value, join};
use crate::path::PathTree;
use crate::schema::Type;
use crate::secrets::Masked;
use crate::secrets::{ChangeSide, Masker, Printable, Subject, Trail};

/// One changed resource or output. It borrows from its entry, unless a tool keeps it.
#[derive(Clone)]
pub struct ResourceChange<'a> {
    pub identity: Identity<'a>,
    pub source: Source,
    pub action: Action,
    pub actions: Cow<'static, [Cow<'static, str>]>,
    pub reason: Option<Cow<'a, str>>,
    pub replace_order: Option<ReplaceOrder>,
    pub previous_address: Option<Cow<'a, str>>,
    pub importing: bool,
    /// The attributes by which people know the resource: its name, group, location and id.
    pub(super) known_as: [Masked; 4],
    pub(super) replace_paths: Vec<Cow<'static, str>>,
    /// Empty until somebody asks for the diff.
    pub attributes: Attributes,
    /// A change between two states has none.
    pub stack: Option<Cow<'a, str>>,
    /// The whole objects before and after, if somebody has asked for them.
    pub(super) values: Option<[String; 2]>,
    /// Why it changes, if somebody has asked for that field.
    pub causes: Option<Arc<ChangeCauses>>,
}

impl<'a> ResourceChange<'a> {
    /// The attributes that a row shows whether or not they change.
    pub const KNOWN_AS: [&'static str; 5] =
        ["name", "resource_group_name", "location", "region", "id"];

    pub fn new(identity: Identity<'a>, source: Source, action: Action) -> ResourceChange<'a> {
        ResourceChange {
            identity,
            source,
            action,
            actions: Cow::Borrowed(&[]),
            reason: None,
            replace_order: None,
            previous_address: None,
            importing: false,
            known_as: [Masked::NULL; 4],
            replace_paths: Vec::new(),
            attributes: Attributes::default(),
            stack: None,
            values: None,
            causes: None,
        }
    }

    pub fn into_owned(self) -> ResourceChange<'static> {
        ResourceChange {
            identity: self.identity.into_owned(),
            source: self.source,
            action: self.action,
            actions: self.actions,
            reason: self.reason.map(owned),
            replace_order: self.replace_order,
            previous_address: self.previous_address.map(owned),
            importing: self.importing,
            known_as: self.known_as,
            replace_paths: self.replace_paths,
            // A copy has no spare room.
            attributes: self.attributes.clone(),
            stack: self.stack.map(owned),
            values: self.values,
            causes: self.causes,
        }
    }

    pub fn subject(&self) -> Subject<'_> {
        match &self.identity.name {
            Some(name) if self.identity.mode == "output" => Subject::Output(name),
            _ => Subject::Resource(self.identity.type_name()),
        }
    }

    /// False for the old side of a create, and for the new side of a delete.
    pub fn has_side(&self, side: ChangeSide) -> bool {
        match side {
            ChangeSide::Before => self.action != Action::Create,
            ChangeSide::After => !matches!(self.action, Action::Delete | Action::Forget),
        }
    }

    /// Whether it is a resource, and not an output or an action.
    pub fn is_object(&self) -> bool {
        self.identity.mode != "output" && self.action != Action::Invoke
    }

    #[inline]
    pub fn row(&self) -> Row<'_> {
        self.with_causes(self.row_without_causes())
    }

    /// Adds the field `causes`, which comes last, if it was asked for.
    #[inline]
    pub fn with_causes<'r>(&'r self, row: Row<'r>) -> Row<'r> {
        match &self.causes {
            Some(causes) => row.with(CAUSES, Cell::Causes(causes)),
            None => row,
        }
    }

    pub fn row_without_causes(&self) -> Row<'_> {
        let identity = &self.identity;
        let head = [
            Cell::Text(&identity.file),
            Cell::Count(identity.document),
            Cell::Text(self.source.as_str()),
            Cell::Text(self.action.as_str()),
            Cell::Texts(&self.actions),
        ];
        let tail = [
            Cell::optional(&self.reason),
            self.replace_order.map_or(Cell::NULL, |order| Cell::Text(order.as_str())),
            Cell::Texts(&self.replace_paths),
            Cell::optional(&self.previous_address),
            Cell::flag(self.importing),
            Cell::optional(&identity.deposed),
            Cell::Attributes(&self.attributes),
            Cell::optional(&self.stack),
        ];
        let row = Row::new(
            RowKind::Resource,
            &[&head, &identity.cells(), &self.known_as.each_ref().map(Masked::cell), &tail],
        );
        match &self.values {
            Some([before, after]) => {
                row.with(VALUES[0], Cell::Json(before)).with(VALUES[1], Cell::Json(after))
            }
            None => row,
        }
    }
}

/// The real values of a change, whether a plan or two states give them.
pub struct Comparison<'a> {
    pub masker: &'a Masker<'a>,
    pub unknown: Option<Value<'a>>,
    replace: Option<PathTree<'a>>,
    /// The resource's type, if `--schema` has it.
    pub schema: Option<&'a Type>,
}

impl<'a> Comparison<'a> {
    /// Also sets the fields of `change` that people know it by, and its replace paths.
    pub fn new(
        change: &mut ResourceChange<'_>,
        masker: &'a Masker<'a>,
        unknown: Option<Value<'a>>,
        replace_paths: Option<Value<'a>>,
    ) -> Comparison<'a> {
        let replace =
            replace_paths.and_then(|paths| PathTree::new(paths.elements().map(Value::elements)));
        if let Some((paths, tree)) = replace_paths.zip(replace.as_ref()) {
            let trails = Trail::spell_all(paths, tree, masker);
            change.replace_paths =
                trails.iter().map(|trail| trail.text().into_owned().into()).collect();
        }
        if change.is_object() {
            for (field, value) in change.known_as.iter_mut().zip(&known_as(masker)) {
                value.iter().for_each(|&value| *field = Masked::of(value).0);
            }
        }
        Comparison { masker, unknown, replace, schema: None }
    }

    /// Fills in the attributes of `change`.
    pub fn diff(&self, change: &mut ResourceChange<'_>, options: DiffOptions) {
        let mut attributes = Attributes::recycled();
        self.diff_into(change, options, &mut attributes);
        change.attributes = attributes;
    }

    pub fn diff_into(
        &self,
        change: &ResourceChange<'_>,
        options: DiffOptions,
        sink: &mut impl Sink,
    ) {
        let [before, after] = self.masker.roots();
        let (before, after) = match change.action {
            Action::NoOp | Action::Import | Action::Move | Action::Forget | Action::Invoke => {
                return;
            }
            // The missing side is written as null, which for an output is also a value.
            Action::Create => (None, after),
            Action::Delete => (before, None),
            _ => (before, after),
        };
        let sides = Sides {
            before,
            after,
            unknown: self.unknown,
            replace: self.replace.as_ref(),
            schema: self.schema,
        };

        diff(
            sides,
            change.subject().root(),
            change.action == Action::Update,
            self.masker,
            options,
            sink,
        );
    }

    /// Fills in the whole objects of `change`. An output's value stands in an object, as a resource's do.
    pub fn add_values(&self, change: &mut ResourceChange<'_>) {
        let (is_output, [before, after]) = (!self.masker.is_resource, self.masker.roots());
        let sides = [(ChangeSide::Before, before, None), (ChangeSide::After, after, self.unknown)];
        change.values = Some(sides.map(|(side, value, unknown)| {
            if !change.has_side(side) {
                return "null".to_owned();
            }
            let mut json = String::from(if is_output { "{\"value\":" } else { "" });
            self.masker.push_whole(&mut json, value, unknown);
            json + if is_output { "}" } else { "" }
        }));
    }

    /// The digest of all that apply would write, which includes what a replacement keeps as it was.
    pub fn digest(&self, change: &ResourceChange<'_>) -> Digest {
        let [before, after] = self.masker.roots().map(|root| Some(root?.value));
        if change.action != Action::Update || matches!(change.subject(), Subject::Output(_)) {
            return digest([after, self.unknown]);
        }
        digest(join([before, after]).filter_map(|(_, sides)| match sides {
            [Some(old), Some(new)] if old.equals(new) || (old.is_blank() && new.is_blank()) => None,
            [_, new] => Some(new),
        }))
    }
}

/// The name, group, location and id: the new value of each, else the old.
pub fn known_as<'m>(masker: &'m Masker<'_>) -> [Option<Printable<'m>>; 4] {
    let mut found = [None; 5];
    for root in masker.roots().into_iter().flatten() {
        let values = root.value.pick(ResourceChange::KNOWN_AS);
        for (slot, value) in found.iter_mut().zip(values) {
            if let Some(value) =
                value.filter(|value| !value.is_blank()).map(|value| root.child(value))
            {
                *slot =
                    Some(if root.is_hidden() { masker.cover(value) } else { masker.show(value) });
            }
        }
    }
    let [name, group, location, region, id] = found;
    [name, group, location.or(region), id]
}
