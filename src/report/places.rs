//! Says where in the code a change is made, and where its new values come from.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::lines::block;
use super::risk::bears_on_risk;
use super::text::{Text, Tone};
use crate::config::{
    AttributeCode, AwaitedBlocks, BlockReference, Cause, CauseKind, CodePlace, ValueOrigin,
};
use crate::diff::Change;
use crate::plan::Planned;
use crate::row::{Action, Attribute, Resource, Source};
use crate::text::url_path;

/// How many places, and how many origins, one line names.
const MOST_NAMED: usize = 2;
/// How many attributes of one change are looked up for that line.
const MOST_LOOKED_UP: usize = 6;

/// The prefix of a link is a URL already, so it keeps its separators and its escapes.
#[rustfmt::skip]
const NOT_IN_PREFIX: &AsciiSet = &CONTROLS
    .add(b' ').add(b'"').add(b'\'').add(b'(').add(b')').add(b'<').add(b'>').add(b'[').add(b'\\')
    .add(b']').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

/// The code behind one change. It is empty for a JSON plan and for rows.
#[derive(Default)]
pub struct EntryCode {
    pub block: Option<CodePlace>,
    /// The attributes that get new values, the most important first, each with its position in the entry.
    pub attributes: Vec<(usize, AttributeCode)>,
    /// How many of `attributes` are named in the change's one-line summary.
    summarized: usize,
    /// For a replacement: what the attributes that force it refer to, and its `replace_triggered_by`.
    pub references: Vec<BlockReference>,
    /// For a read that waits for the apply: the blocks that may make it wait.
    pub awaited: Vec<AwaitedBlocks>,
}

impl EntryCode {
    /// Only the HTML report has room for the place of `every_attribute`.
    pub fn of(planned: &Planned<'_>, resource: &Resource, every_attribute: bool) -> EntryCode {
        let Some(code) = planned.find_code() else { return EntryCode::default() };
        let mut found =
            EntryCode { block: Some(code.change.place.clone()), ..EntryCode::default() };
        if let (Some("read_because_dependency_pending"), Ok(code)) =
            (resource.reason.as_deref(), planned.code.configuration())
        {
            found.awaited = code.awaited_blocks(&resource.address);
        }
        // Drift happens outside Terraform, so no line of code explains it.
        if resource.source == Source::Drift
            || !matches!(resource.action, Action::Update | Action::Replace)
        {
            return found;
        }
        let mut set: Vec<(usize, &Attribute)> =
            resource.attributes.iter().enumerate().filter(|(_, it)| may_be_set(it)).collect();
        set.sort_by_cached_key(|(_, it)| {
            (!it.forces_replacement, !bears_on_risk(it.path.as_str()))
        });
        // The leaves of one map or list element are set side by side, so the first stands for them all.
        let mut parts = Vec::new();
        let first = set.extract_if(.., |&mut (_, it)| {
            let path = it.path.as_str();
            let part =
                block(path).map_or(path.split(['.', '[', '{']).next().unwrap_or(path), |it| it.0);
            let is_wanted =
                parts.len() < MOST_LOOKED_UP && (it.forces_replacement || !parts.contains(&part));
            parts.extend(is_wanted.then_some(part));
            is_wanted
        });
        let first = Vec::from_iter(first);
        found.summarized = first.len();
        for (position, attribute) in
            first.into_iter().chain(set.into_iter().filter(|_| every_attribute))
        {
            found.attributes.push((
                position,
                code.change.attribute(
                    attribute.path.as_str(),
                    attribute.change == Change::Removed,
                    code.sides,
                ),
            ));
            if attribute.forces_replacement && found.attributes.len() <= found.summarized {
                found.references.extend(code.references(attribute.path.as_str()));
            }
        }
        if resource.reason.as_deref() == Some("replace_by_triggers") {
            found.references.extend(code.change.replacement_triggers());
        }
        found
    }

    /// The places of its changed attributes or else of its block, and the origins of their values.
    pub fn places_and_origins(&self) -> (Vec<&CodePlace>, Vec<&ValueOrigin>) {
        let attributes = self.attributes.iter().take(self.summarized).map(|(_, code)| code);
        let exact =
            attributes.clone().map(|it| &it.place).filter(|&it| Some(it) != self.block.as_ref());
        let mut places = distinct(exact);
        places.extend(self.block.as_ref().filter(|_| places.is_empty()));
        (places, distinct(attributes.flat_map(|it| &it.from)))
    }
}

/// Whether the code may set an attribute. A provider computes most unknown values, and all merged tags.
fn may_be_set(attribute: &Attribute) -> bool {
    attribute.forces_replacement
        || attribute.change != Change::Unknown && !attribute.path.as_str().starts_with("tags_all")
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.fold(Vec::new(), |mut kept, it| {
        if !kept.contains(&it) {
            kept.push(it);
        }
        kept
    })
}

/// Spells places, as links if `--link` gave a prefix.
pub struct Links {
    prefix: Option<String>,
    is_wanted: bool,
}

impl Links {
    /// The `default` prefix serves if none is `given`.
    pub fn new(given: Option<&str>, default: Option<&str>) -> Links {
        let prefix = given.or(default).map(|it| utf8_percent_encode(it, NOT_IN_PREFIX).to_string());
        Links { prefix, is_wanted: given.is_some() }
    }

    pub fn is_wanted(&self) -> bool {
        self.is_wanted
    }

    /// Only a file that was found in the repository has a URL.
    fn url(&self, place: &CodePlace) -> Option<String> {
        let prefix = self.prefix.as_ref().filter(|_| place.found)?;
        Some(format!("{prefix}{}#L{}", url_path(&place.file), place.line))
    }

    fn place(&self, place: &CodePlace) -> Text {
        Text::default().link(
            Tone::Faint,
            &format!("{}:{}", place.file, place.line),
            self.url(place),
        )
    }

    /// Such as `at main.tf:26`. A second place in the same file has only its line, as in `at main.tf:26, :31`.
    pub fn at(&self, places: &[&CodePlace]) -> Text {
        let texts = places.iter().enumerate().map(|(position, place)| {
            match position > 0 && place.file == places[0].file {
                true => {
                    Text::default().link(Tone::Faint, &format!(":{}", place.line), self.url(place))
                }
                false => self.place(place),
            }
        });
        listed("at\u{a0}", texts)
    }

    fn name_and_place(&self, name: &str, place: Option<&CodePlace>) -> Text {
        let name = Text::default().quote(Tone::Faint, name);
        match place {
            Some(place) => {
                name.say(Tone::Faint, "\u{a0}(").then("", self.place(place)).say(Tone::Faint, ")")
            }
            None => name,
        }
    }

    /// Such as `from var.size (main.tf:3)`.
    pub fn from(&self, origins: &[&ValueOrigin]) -> Text {
        listed(
            "from\u{a0}",
            origins.iter().map(|it| self.name_and_place(&it.name, it.place.as_ref())),
        )
    }

    /// Such as `caused by var.size (main.tf:3) via a.b`. Without `causes`, it names the `origins`.
    pub fn why(&self, causes: &[Cause], origins: &[&ValueOrigin]) -> Text {
        let named = |cause: &Cause| {
            let name =
                cause.name.as_deref().map(|it| self.name_and_place(it, cause.place.as_ref()));
            let via = cause
                .via
                .first()
                .map(|it| Text::new(Tone::Faint, "via\u{a0}").quote(Tone::Faint, it));
            name.unwrap_or_default().then(" ", via.unwrap_or_default())
        };
        match causes.first() {
            None => self.from(origins),
            Some(first) if first.is_outside_branch() => {
                let kind = if first.kind == CauseKind::Drift { "drift" } else { "pending" };
                Text::new(Tone::Cyan, format!("not from this branch: {kind}"))
                    .then(", ", named(first))
            }
            Some(_) => listed("caused\u{a0}by\u{a0}", causes.iter().map(named)),
        }
    }

    /// The place of one attribute or finding, and the origins of its value.
    pub fn code(&self, code: &AttributeCode) -> Text {
        let others = code.is_cut.then(|| Text::new(Tone::Faint, "among others"));
        self.at(&[&code.place])
            .then(" ", self.from(&Vec::from_iter(&code.from)))
            .then(", ", others.unwrap_or_default())
    }
}

fn listed(lead: &'static str, parts: impl ExactSizeIterator<Item = Text>) -> Text {
    let (all, mut text) = (parts.len(), Text::default());
    if all > 0 {
        text = text.say(Tone::Faint, lead).then("", Text::join(", ", parts.take(MOST_NAMED)));
    }
    if all > MOST_NAMED {
        text = text.say(Tone::Faint, format!(" and\u{a0}{}\u{a0}more", all - MOST_NAMED));
    }
    text
}
