//! One resource or output in a report, read from a plan or from another tool's rows.

use std::collections::HashSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::context::{contexts_of, traffic_members};
use super::places::EntryCode;
use super::risk::{bears_on_data_loss, is_traffic_rule};
use super::section::Section;
use super::text::Text;
use crate::config::{Cause, CauseKind};
use crate::diff::{Change, ChangeContext, DiffOptions, Sides, diff, unchanged_members};
use crate::error::Result;
use crate::json::{Document, Parser, Value};
use crate::plan::PossibleEcho;
use crate::row::{
    Action, Attributes, CAUSES, ChangeCauses, Masked, OUTCOME, Outcome, Resource, Row, RowKind,
};
use crate::secrets::{Marked, Masker, Placeholder, Policy, Side, Subject};

/// The attributes by which people know a resource, the best first.
pub const NAMING_KEYS: [&str; 6] =
    ["identifier", "name", "cluster_identifier", "replication_group_id", "function_name", "bucket"];

/// The names and values of the fields that another tool has added to a row.
pub type Extras = Vec<(String, String)>;

pub struct ReportEntry {
    pub resource: Resource,
    pub section: Section,
    /// The position of its stack among the report's stacks.
    pub stack: usize,
    /// The added fields that hold for the whole resource.
    pub extras: Extras,
    /// The added fields of each attribute, if it came as attribute rows.
    attribute_extras: Vec<Extras>,
    pub contexts: Vec<ChangeContext>,
    /// Notes that need the rest of the plan, such as "looks like a rename".
    pub remarks: Vec<Text>,
    /// Within a section, the lower ranks come first.
    pub rank: usize,
    pub code: EntryCode,
    pub causes: Option<Arc<ChangeCauses>>,
    /// Present for drift that may only echo other resources.
    pub echo: Option<Box<PossibleEcho>>,
    /// The positions of its findings among the report's.
    pub findings: Vec<usize>,
    pub is_denied: bool,
    /// The outermost module around it that is destroyed whole.
    pub whole_module: Option<String>,
    /// The change's outcome, if its row comes from tfapply-status.
    pub outcome: Option<Outcome>,
}

impl ReportEntry {
    /// The entry for a row that another tool wrote, with the fields that this tool has added.
    pub fn read(row: &Row<'_>) -> Result<ReportEntry> {
        let mut entry = ReportEntry::new(Resource::of_row(row, "the view")?);
        let is_standard = |name: &&str| {
            [RowKind::Resource, RowKind::Attribute].iter().any(|kind| kind.fields().contains(name))
        };
        entry.causes = row.get(CAUSES).and_then(|it| Some(Arc::new(it.causes()?.into_owned())));
        entry.outcome = Outcome::of_row(row);
        if let Some(outcome) = entry.outcome.as_ref().filter(|_| entry.resource.mode != "output") {
            entry.section = Section::of_status(outcome.status);
        }
        let is_outcome = |name: &&str| entry.outcome.is_some() && OUTCOME.contains(name);
        let added = row
            .fields()
            .iter()
            .filter(|(name, _)| !is_standard(name) && !is_outcome(name) && *name != CAUSES);
        let extras =
            added.map(|&(name, cell)| (name.to_owned(), cell.plain().into_owned())).collect();
        if row.get("path").is_some_and(|path| !path.is_null()) {
            entry.attribute_extras.push(extras);
        } else {
            entry.extras = extras;
        }
        Ok(entry)
    }

    pub fn new(mut resource: Resource) -> ReportEntry {
        // An output has no write-only value. Terraform marks both sides of one that gains or loses its mark.
        for attribute in resource.attributes.iter_mut().filter(|it| it.change == Change::Invisible)
        {
            attribute.change =
                if resource.mode == "output" { Change::Sensitivity } else { Change::Invisible };
        }
        ReportEntry {
            section: Section::of(&resource),
            resource,
            stack: 0,
            extras: Vec::new(),
            attribute_extras: Vec::new(),
            contexts: Vec::new(),
            remarks: Vec::new(),
            rank: usize::MAX,
            code: EntryCode::default(),
            causes: None,
            echo: None,
            findings: Vec::new(),
            is_denied: false,
            whole_module: None,
            outcome: None,
        }
    }

    /// Takes its name from its whole objects, and the context of its changes from the diff that `walked` them.
    pub fn add_context(
        &mut self,
        walked: &Attributes,
        masker: &Masker<'_>,
        unknown: Option<Value<'_>>,
    ) {
        let (resource, [before, after]) = (&mut self.resource, masker.roots());
        if matches!(resource.action, Action::Update | Action::Replace)
            && !walked.contexts.is_empty()
        {
            self.contexts = contexts_of(&resource.attributes, walked);
        }
        name_withheld_values(resource, walked, [before, after]);
        if !masker.is_resource || resource.action == Action::Invoke {
            return;
        }
        let (sides, mut members) =
            (Sides { before, after, unknown, ..Sides::default() }, Vec::new());
        if matches!(resource.action, Action::Update | Action::Replace)
            && resource.resource_type.as_deref().is_some_and(is_traffic_rule)
        {
            members = traffic_members(&resource.attributes, &self.contexts, sides, masker);
        }
        if resource.action == Action::Replace && members.is_empty() {
            members = unchanged_members(sides, masker, bears_on_data_loss);
        }
        if !members.is_empty() {
            let attributes = 0..resource.attributes.len();
            self.contexts.push(ChangeContext {
                path: String::new(),
                attributes,
                members,
                is_identified: true,
            });
        }
        let [new, old] = [after, before].map(|object| {
            object.filter(|it| !it.is_hidden()).map(|it| (it, it.value.pick(NAMING_KEYS)))
        });
        let values = (0..NAMING_KEYS.len()).flat_map(|key| {
            [&new, &old]
                .map(|it| it.as_ref().and_then(|(object, values)| Some(object.child(values[key]?))))
        });
        let mut names = values.flatten().map(|value| match Masked::of(masker.show(value)).0 {
            name if value.is_withheld() && name.placeholder().is_some() => Masked::WITHHELD,
            name => name,
        });
        let is_name = |name: &Masked| {
            name.as_json().len() > 2
                && name.as_json().starts_with('"')
                && name.placeholder() != Some(Placeholder::Unknown)
        };
        if let Some(name) = names.find(is_name) {
            resource.resource_name = name;
        }
    }

    /// Like [`ReportEntry::add_context`] for a row with `--values`, by a diff of the masked objects that it has.
    pub fn add_context_of_row(&mut self, [old, new]: [Masked; 2]) {
        let mut parsers = [Parser::default(), Parser::default()];
        let [old_parser, new_parser] = &mut parsers;
        let (Ok(old), Ok(new)) =
            (old_parser.parse_text(old.as_json()), new_parser.parse_text(new.as_json()))
        else {
            return;
        };
        // Two placeholders read alike. The old one is made to differ, since the secret may have changed.
        let changed = Document::of_string(Placeholder::Changed.text());
        let mut differing = Document::default();
        differing.push_copy(old.root(), &|it| {
            (it.as_str() == Some(Placeholder::Sensitive.text())).then(|| changed.root())
        });
        let old =
            if self.resource.action == Action::Delete { old.root() } else { differing.root() };
        let policy = Policy { reveal: true, marks_only: true, ..Policy::default() };
        let sides = [old, new.root()].map(|value| Side { value: Some(value), ..Side::default() });
        let masker = Masker::new(&policy, Subject::Resource(""), sides, true);
        let ([before, after], mut walked) = (masker.roots(), Attributes::default());
        let options = DiffOptions { contexts: true, ..DiffOptions::default() };
        diff(Sides { before, after, ..Sides::default() }, "", false, &masker, options, &mut walked);
        self.add_context(&walked, &masker, None);
    }

    /// The name that it loses, if it gets another.
    pub fn old_name(&self) -> Option<&Masked> {
        let Resource { attributes, resource_name, .. } = &self.resource;
        let mut renamed = attributes
            .iter()
            .filter(|it| it.change == Change::Modified && it.after == *resource_name);
        renamed.find(|it| NAMING_KEYS.contains(&it.path.as_str())).map(|it| &it.before)
    }

    /// Whether it has rows of the old plan, and of the new one, if it comes from tfplan-diff.
    pub fn plans(&self) -> Option<[bool; 2]> {
        let fields = self.attribute_extras.iter().chain([&self.extras]).flatten();
        let has =
            |status: &str| fields.clone().any(|(name, value)| name == "status" && value == status);
        Some(["only-old", "only-new"].map(has)).filter(|sides| sides.contains(&true))
    }

    /// The sections that count it: its own, and that of imports if it is imported besides.
    pub fn counted_in(&self) -> impl Iterator<Item = Section> {
        let is_also_import =
            self.resource.importing && matches!(self.section, Section::Update | Section::Replace);
        [self.section].into_iter().chain(is_also_import.then_some(Section::Import))
    }

    /// The attributes in which it reverts drift. Merged tags only repeat the tags.
    pub fn reverted_attributes(&self) -> impl Iterator<Item = &str> {
        let all = self.causes.as_deref().map_or(&[][..], |it| &it.reverted);
        let has_tags = all.iter().any(|it| &**it == "tags");
        all.iter().map(|it| &**it).filter(move |it| !has_tags || *it != "tags_all")
    }

    /// The causes that its one line names: its edits and upgrades, or else all if none is the branch's.
    pub fn named_causes(&self) -> &[Cause] {
        match self.causes.as_deref() {
            Some(causes) if causes.is_outside_branch() => &causes.all,
            Some(causes) => {
                &causes.all[..causes.all.partition_point(|it| it.kind <= CauseKind::Upgrade)]
            }
            None => &[],
        }
    }

    pub fn extras_of(&self, attribute: usize) -> &[(String, String)] {
        self.attribute_extras.get(attribute).map_or(&[], Vec::as_slice)
    }

    pub fn has_extras(&self) -> bool {
        self.attribute_extras.iter().chain([&self.extras]).any(|extras| !extras.is_empty())
    }

    /// Moves the added fields that all its attributes share up to the resource.
    fn hoist_extras(&mut self) {
        let Some(first) = self.attribute_extras.first() else { return };
        let is_common = |field: &&_| self.attribute_extras.iter().all(|all| all.contains(field));
        self.extras = first.iter().filter(is_common).cloned().collect();
        for extras in &mut self.attribute_extras {
            extras.retain(|field| !self.extras.contains(field));
        }
    }
}

/// Makes one entry of the attribute rows of each resource, wherever in the input they lie.
pub fn merge(rows: Vec<ReportEntry>) -> Vec<ReportEntry> {
    if rows.iter().all(|row| row.attribute_extras.is_empty() && row.extras.is_empty()) {
        return rows;
    }
    let mut entries: Vec<ReportEntry> = Vec::new();
    let mut places = HashMap::default();
    for mut row in rows {
        let mut place = entries.len();
        if !row.attribute_extras.is_empty() {
            let Resource { file, document, source, actions, address, deposed, .. } = &row.resource;
            let names = (file.clone(), actions.clone(), address.clone(), deposed.clone());
            place = *places.entry((names, *document, *source)).or_insert(place);
        }
        match entries.get_mut(place) {
            Some(entry) => {
                entry.resource.attributes.append(&mut row.resource.attributes);
                entry.attribute_extras.append(&mut row.attribute_extras);
                if let Some((causes, more)) =
                    entry.causes.as_mut().map(Arc::make_mut).zip(row.causes)
                {
                    causes.all = Cause::combined(causes.all.iter().chain(&more.all));
                    causes.has_base |= more.has_base;
                }
            }
            None => entries.push(row),
        }
    }
    entries.iter_mut().for_each(ReportEntry::hoist_extras);
    // What another tool says of one address, such as its old and its new change, is read together.
    if entries.iter().any(ReportEntry::has_extras) {
        entries.sort_by(|a, b| a.resource.address.cmp(&b.resource.address));
    }
    entries
}

/// Tells the withheld values from the sensitive ones, which a row writes alike.
fn name_withheld_values(
    resource: &mut Resource,
    walked: &Attributes,
    objects: [Option<Marked<'_>>; 2],
) {
    let rename = |value: &mut Masked| {
        if value.placeholder() == Some(Placeholder::Sensitive) {
            *value = Masked::WITHHELD;
        }
    };
    let paths: HashSet<_> = walked.withheld_paths().collect();
    for attribute in resource.attributes.iter_mut().filter(|it| paths.contains(it.path.as_str())) {
        rename(&mut attribute.before);
        rename(&mut attribute.after);
    }
    for (value, keys) in [
        (&mut resource.id, &["id"][..]),
        (&mut resource.resource_group, &["resource_group_name"]),
        (&mut resource.location, &["location", "region"]),
    ] {
        let is_withheld = |key: &&str| {
            objects.iter().any(|it| it.and_then(|it| it.get(key)).is_some_and(Marked::is_withheld))
        };
        if value.placeholder().is_some() && keys.iter().any(is_withheld) {
            rename(value);
        }
    }
}
