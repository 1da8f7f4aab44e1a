//! The notice of outputs that change while other stacks read them. A reader's own plan was made from
//! the old value, so it may show no change where the next plan replaces a database.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::stacks::Stack;
use super::text::{Text, Tone, quoted};
use crate::checkout::{OutputReader, PlannedStack, output_readers};
use crate::config::Repository;
use crate::plan::{Planned, outline_files};
use crate::row::{Action, Source};

/// The most blocks that are named for one reader.
const MOST_USERS: usize = 5;

pub struct ChangedOutput {
    file: String,
    document: u64,
    name: String,
}

impl ChangedOutput {
    pub fn of(planned: &Planned<'_>) -> Option<ChangedOutput> {
        let (change, identity) = (&planned.change, &planned.change.identity);
        let is_changed = change.source == Source::Plan && change.action != Action::NoOp;
        let name = identity.name.as_ref().filter(|_| is_changed && identity.mode == "output")?;
        let (file, document) = (identity.file.to_string(), identity.document);
        Some(ChangedOutput { file, document, name: name.to_string() })
    }
}

/// An output that changes, and a line for each stack that reads it.
pub struct ReadOutput {
    pub heading: Text,
    pub readers: Vec<Text>,
}

/// Finds the readers of the `changed` outputs, and marks those among the `stacks`.
pub fn read_outputs(
    changed: &[ChangedOutput],
    stacks: &mut [Stack],
    repository: &Repository,
) -> Vec<ReadOutput> {
    let mut by_plan: HashMap<(&str, u64), BTreeSet<&str>> = HashMap::default();
    for output in changed {
        by_plan.entry((&output.file, output.document)).or_default().insert(&output.name);
    }
    let folder = changed.iter().find_map(|output| repository.folder_for(&output.file));
    // Outside a checkout, only another plan can read an output.
    if by_plan.is_empty() || folder.is_none() && stacks.len() < 2 {
        return Vec::new();
    }
    // The stacks that have a plan come first, so a plan's position is that of its stack.
    let plans = stacks.iter().map_while(|stack| stack.plan.as_ref()).map(|plan| PlannedStack {
        file: &plan.file,
        name: &plan.stack,
        changed_outputs: by_plan.get(&(&*plan.file, plan.document)).cloned().unwrap_or_default(),
        code: plan.code.configuration().map(|code| code.own_files()).unwrap_or_default(),
        outline: plan.json_configuration.as_ref().map(|(replay, section)| {
            Box::new(|| outline_files(replay, section.clone())) as Box<dyn Fn() -> _>
        }),
    });
    let readers = output_readers(plans.collect(), folder, &|| repository.folders_with_code());
    readers
        .iter()
        .filter_map(|reader| reader.plan)
        .for_each(|it| stacks[it].reads_changed_output = true);
    let outputs = readers.chunk_by(|a, b| (a.writer, &a.output) == (b.writer, &b.output));
    let outputs = outputs.map(|readers| ReadOutput {
        heading: quoted(Tone::Strong, &readers[0].output)
            .say(Tone::Plain, " of ")
            .quote(Tone::Cyan, &stacks[readers[0].writer].name),
        readers: readers.iter().map(|reader| line(reader, stacks)).collect(),
    });
    outputs.collect()
}

fn line(reader: &OutputReader, stacks: &[Stack]) -> Text {
    let name = reader.plan.map_or(&reader.name, |plan| &stacks[plan].name);
    let words = if reader.plan.is_some() {
        " uses it in "
    } else {
        ", which has no plan here, uses it in "
    };
    let users = Text::list(Tone::Plain, MOST_USERS, reader.users.iter().map(String::as_str));
    quoted(Tone::Cyan, name).say(Tone::Plain, words).then("", users)
}
