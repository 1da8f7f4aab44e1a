//! Finds the renames in a plan.

use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use foldhash::{HashMap, HashSet};

use crate::cli::{self, Answer, MaskFlags, NoiseFlags, SchemaFlags, Session, StackFlags};
use crate::compare::{
    CandidateDetail, IndexedChange, ListedInstance, Rename, RenameCandidate, Renames, Shift,
    StackPlan, comment, shifts, stack_blocks,
};
use crate::engine::Part;
use crate::error::{Result, usage};
use crate::parallel::map_chunks;
use crate::plan::{Item, Needs, Notices, PlanReading, PlanUse};
use crate::row::{RowKind, Summary};
use crate::text::shell_word;
use crate::words::first_few;
use crate::write::{Format, Writer};

/// Find the destroys that are only renames, and write their moved blocks
///
/// A delete and a create are one object if they are of one stack and type, and every value that
/// the create sets and knows equals the old one, tags and labels aside. A pair counts only if
/// neither side matches anything else; tags may break a tie. The rest are named in a warning,
/// as are near misses, doubtful pairs and shifted count indexes.
///
/// A delete of an object that another change imports gets a removed block.
#[derive(Parser)]
#[command(name = "tfplan-moved", after_help = EXAMPLES)]
struct Flags {
    /// A saved plan, plan JSON, or a directory of plans [default: stdin]
    #[arg(value_name = "PLAN")]
    plans: Vec<PathBuf>,

    #[command(flatten)]
    stacks: StackFlags,

    /// Also pair a delete in one stack with a create or an import in another; hcl then writes removed and import blocks
    #[arg(long)]
    across_stacks: bool,

    #[command(flatten)]
    mask: MaskFlags,

    #[command(flatten)]
    schemas: SchemaFlags,

    #[command(flatten)]
    noise: NoiseFlags,

    /// How to write renames; hcl writes the blocks, under a comment for each stack if there are several
    #[arg(long, value_enum, default_value = "ndjson", help_heading = "Output")]
    format: MoveFormat,

    /// Only these fields, in this order
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Output")]
    fields: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MoveFormat {
    Ndjson,
    Csv,
    Hcl,
}

const EXAMPLES: &str = "\
Examples:
  tfplan-moved --format hcl tfplan >> moved.tf
  tfplan-moved --ignore description --fields stack,from,to plans/
  tfplan-moved --across-stacks --format hcl plans/";

const RENAMES_PER_JOB: usize = 512;

/// The changes read so far from the current plan.
#[derive(Default)]
struct PlanChanges {
    candidates: Vec<RenameCandidate>,
    indexed: Vec<IndexedChange>,
    listed: Vec<ListedInstance>,
}

/// The plans whose renames have not been written yet.
#[derive(Default)]
struct Pending {
    candidates: Vec<RenameCandidate>,
    plans: Vec<(Summary, StackPlan)>,
}

fn run(flags: Flags, session: &mut Session) -> Result<Answer> {
    let is_hcl = flags.format == MoveFormat::Hcl;
    let format = if flags.format == MoveFormat::Csv { Format::Csv } else { Format::Ndjson };
    let writer = Writer { format, fields: flags.fields, ..Writer::default() };
    if !is_hcl {
        session.start_rows(&writer, Some(writer.header(RowKind::Move, &[])))?;
    } else if !writer.fields.is_empty() {
        return Err(usage(
            "--fields chooses among the fields of rows, and --format hcl writes none",
        ));
    }
    let reading = PlanReading {
        // Only the unchanged instances tell whether a module moves whole.
        needs: Needs { unchanged: is_hcl, code: is_hcl, identities: true, ..Needs::default() },
        policy: flags.mask.policy(false)?,
        schemas: flags.schemas.read()?,
        notices: Notices::WarningsWithoutValues,
        ..PlanReading::default()
    };
    let inputs = flags.stacks.plans(&flags.plans, PlanUse::Code, session)?;
    let noise = flags.noise.read(session)?;

    let writes_imports = is_hcl && flags.across_stacks;
    let detail = if writes_imports { CandidateDetail::Imports } else { CandidateDetail::Moves };
    let work = |changes: &mut PlanChanges, item: Item<'_>| {
        if let Item::Planned(planned) = item {
            changes.candidates.extend(RenameCandidate::of_plan(&planned, &noise, detail)?);
            changes.indexed.extend(IndexedChange::of(&planned));
            changes.listed.extend(is_hcl.then(|| ListedInstance::of(&planned.change)).flatten());
        }
        Ok(())
    };
    let (mut changes, mut pending) = (PlanChanges::default(), Pending::default());
    let (mut stacks, mut blocks) = (HashSet::default(), Vec::new());
    // The process ends after the last plan, and to free that piece by piece would only delay it.
    let mut written = ManuallyDrop::new(Pending::default());
    let mut write = |pending: Pending, session: &mut Session| {
        if pending.plans.is_empty() {
            return Ok(());
        }
        *written = pending;
        let pending = &*written;
        // A stack that failed may have the very create that makes a pair ambiguous.
        let renames =
            Renames::among(&pending.candidates, flags.across_stacks && !session.has_failed());
        warn_of_unpaired(&renames, session);
        let (mut starting, mut arriving) =
            (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        for &rename in renames.pairs.iter().filter(|it| it.why_no_block().is_none()) {
            starting.entry(rename.from.plan()).or_default().push(rename);
            arriving
                .entry(rename.to.plan())
                .or_default()
                .extend((rename.crosses_stacks() && !rename.is_imported()).then_some(rename));
        }
        for (summary, plan) in &pending.plans {
            let key = (summary.file.as_str(), summary.document);
            let [starting, arriving] =
                [&starting, &arriving].map(|all| all.get(&key).map_or(&[][..], Vec::as_slice));
            let doubts = |renames: &[Rename<'_>]| {
                Vec::from_iter(renames.iter().flat_map(|&it| doubts(it, is_hcl)))
            };
            let warn = |warnings: Vec<String>| warnings.iter().for_each(|it| session.warn(it));
            map_chunks(session.threads, starting, RENAMES_PER_JOB, doubts, warn)?;
            if is_hcl {
                blocks.push((summary.stack.clone(), stack_blocks(plan, starting, arriving)?));
            } else {
                starting.iter().try_for_each(|rename| session.emit_row(&writer, &rename.row()))?;
            }
        }
        Ok(())
    };
    session.read_plans(inputs, &reading, work, |session, part| match part {
        Part::Batch(batch) => {
            changes.candidates.extend(batch.candidates);
            changes.indexed.extend(batch.indexed);
            changes.listed.extend(batch.listed);
            Ok(())
        }
        Part::End(summary) if is_hcl && !stacks.insert(summary.stack.clone()) => Err(usage(format!(
            "two plans are of one stack, {}, and --format hcl cannot keep their blocks apart. Give one of them", summary.stack
        ))),
        Part::End(summary) => {
            let PlanChanges { mut candidates, mut indexed, listed } = std::mem::take(&mut changes);
            // A plan that broke off or failed may lack the very create that makes a pair ambiguous.
            let is_sound = |file: &str, document| (file, document) == (&summary.file, summary.document) && !summary.has_errored();
            candidates.retain(|it| is_sound(&it.file, it.document));
            indexed.retain(|it| is_sound(&it.file, it.document));
            warn_of_plan(&summary, &shifts(&indexed), session);
            match pending.candidates.is_empty() {
                true => pending.candidates = candidates,
                false => pending.candidates.extend(candidates),
            }
            let plan = StackPlan::new(listed, &summary.code);
            pending.plans.push((summary, plan));
            if flags.across_stacks { Ok(()) } else { write(std::mem::take(&mut pending), session) }
        }
    })?;
    write(pending, session)?;
    if !session.has_failed() {
        let names_stacks = blocks.len() > 1;
        let written = blocks.into_iter().filter(|(_, text)| !text.is_empty());
        let headed = written.map(|(stack, text)| {
            if names_stacks { comment(&format!("stack: {stack}")) + "\n" + &text } else { text }
        });
        session.print(&headed.collect::<Vec<_>>().join("\n"))?;
    }
    Ok(Answer::Yes)
}

fn warn_of_plan(plan: &Summary, shifts: &[Shift<'_>], session: &Session) {
    let stack = &plan.stack;
    if plan.is_masked_copy {
        session.warn(&format!(
            "{stack}: this is a masked copy, so secrets cannot be compared. Give the plan itself"
        ));
    }
    for shift in shifts {
        let gone = shift.names_of_gone();
        let outcome = match &gone.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] => "No object really goes".to_owned(),
            [only] => format!("Only {only} really goes"),
            several => format!("Only {} really go", first_few(several, 5)),
        };
        session.warn(&format!(
            "{stack}: the count indexes of {} have shifted. {outcome}; the others change only because they take each other's places. Switch to for_each, and run this tool on that plan",
            shift.subject
        ));
    }
}

/// An address, with its stack unless that is the `stack` that the message is about.
fn name(candidate: &RenameCandidate, stack: &str) -> String {
    let RenameCandidate { address, stack: own, .. } = candidate;
    if own == stack { address.clone() } else { format!("{address} in {own}") }
}

fn warn_of_unpaired(renames: &Renames<'_>, session: &Session) {
    for rename @ Rename { from, to } in &renames.pairs {
        if let Some(why) = rename.why_no_block() {
            let importer = name(to, &from.stack);
            session.warn(&format!(
                "{}: {} is imported as {importer}, but {why}",
                from.stack, from.address
            ));
        }
    }
    for sides in &renames.ambiguous {
        let stack = &sides[0][0].stack;
        let [old, new] = sides.each_ref().map(|side| {
            let names: Vec<String> = side.iter().map(|it| name(it, stack)).collect();
            first_few(&names.iter().map(String::as_str).collect::<Vec<_>>(), 5)
        });
        session
            .warn(&format!("{stack}: ambiguous, so not paired: {old} could be renamed to {new}"));
    }
    for (Rename { from, to }, paths) in &renames.near_misses {
        let flags: Vec<String> =
            paths.iter().map(|path| format!("--ignore {}", shell_word(path))).collect();
        session.warn(&format!(
            "{}: not paired: {} and {} differ only in {}. If they are one object, add {}",
            from.stack,
            from.address,
            name(to, &from.stack),
            paths.join(" and "),
            flags.join(" ")
        ));
    }
}

fn doubts(rename: Rename<'_>, is_hcl: bool) -> impl Iterator<Item = String> {
    let Rename { from, to } = rename;
    let no_id = (is_hcl && rename.lacks_import_id()).then(|| {
        "its identity is missing or hidden, so the import block has a placeholder to fill in"
            .to_owned()
    });
    rename.doubts().into_iter().chain(no_id).map(move |doubt| {
        let (stack, old) = (&from.stack, from.stored_address());
        format!("{stack}: check the move of {old} to {}: {doubt}", name(to, stack))
    })
}

/// Runs the tool on the process's arguments.
pub fn main() -> ExitCode {
    cli::main(run)
}
