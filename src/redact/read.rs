//! Makes the copies of plans on the shared stream: workers write the entries, and the variables and
//! the configuration follow once it is known what those show.

use std::sync::Arc;

use super::configuration::SourceWriter;
use super::context::{Context, Remarks};
use super::cut::Cut;
use super::entries::{Content, push_entry};
use super::saved;
use crate::engine::{self, Entry, Event, Feed, Format, Origin, Part};
use crate::error::Result;
use crate::input::{DocumentKind, GLANCE, Input, Wanted, is_outputs};
use crate::json::{Document, OwnedPiece, Parser, Splitter, escape_line_separators};
use crate::plan::{self, PlanReading, parse_piece};
use crate::row::Summary;
use crate::saved::{Archive, SavedPlan, withheld_words};
use crate::secrets::{AllowList, Masker};

/// One plan's copy.
pub struct PlanCopy {
    pub origin: Origin,
    /// The line, with its newline, in parts.
    pub parts: Vec<String>,
}

/// Delivers each plan's copy once it is whole, so that a bad input leaves no part of one behind.
pub fn read(
    inputs: impl Iterator<Item = Result<Input>>,
    reading: &PlanReading<'_>,
    threads: usize,
    mut deliver: impl FnMut(Event<(), PlanCopy>) -> Result<()>,
) -> Result<()> {
    let work = |(out, remarks): &mut (String, Remarks), entry: Entry<'_, Section>| {
        let Section { joint, content, context } = entry.section;
        out.reserve(if out.is_empty() { entry.bytes.len() } else { 0 });
        let start = out.len();
        out.push_str(joint);
        Parser::with(|parser| {
            push_entry(out, content, parser.parse(entry.bytes)?.root(), reading, context, remarks)
        })?;
        escape_line_separators(out, start);
        Ok(())
    };
    let (mut parts, mut remarks) = (Vec::new(), Remarks::default());
    engine::read(&CopyFormat(reading), inputs, threads, work, |event| match event {
        Event::Part(Part::Batch((mut text, more))) => {
            text.shrink_to_fit();
            parts.push(text);
            remarks.add(more);
            Ok(())
        }
        Event::Part(Part::End(mut rest)) => {
            rest.remarks.add(std::mem::take(&mut remarks));
            let (last, warnings) = rest.finish(reading)?;
            for warning in warnings {
                deliver(Event::Warning(format!("{}: {warning}", rest.origin.name())))?;
            }
            parts.push(last);
            let parts = std::mem::take(&mut parts);
            deliver(Event::Part(Part::End(PlanCopy { origin: rest.origin, parts })))
        }
        Event::Failed(error) => {
            (parts, remarks) = Default::default();
            deliver(Event::Failed(error))
        }
        Event::Warning(warning) => deliver(Event::Warning(warning)),
        Event::Waiting => deliver(Event::Waiting),
    })
}

struct Section {
    joint: String,
    content: Content,
    context: Arc<Context>,
}

/// What is left to write after a plan's last entry.
struct Rest {
    origin: Origin,
    joint: String,
    /// The variables and the configuration.
    sources: [Option<OwnedPiece>; 2],
    context: Arc<Context>,
    remarks: Remarks,
}

struct CopyFormat<'r>(&'r PlanReading<'r>);

impl Format for CopyFormat<'_> {
    type Section = Section;
    type End = Rest;
    const WANTED: Wanted = Wanted::Plan;

    fn split(
        &self,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<DocumentKind>> {
        if is_outputs(splitter.look_ahead(GLANCE)?) {
            return Ok(Some(DocumentKind::Outputs));
        }
        let mut cut = match Cut::of(splitter, self.0)? {
            Ok(cut) => cut,
            Err(other) => return Ok(Some(other)),
        };
        let origin = feed.origin().clone();
        if cut.has_errored && !self.0.allow_errored {
            return Err(plan::errored(&Summary { file: origin.file, ..Summary::default() }));
        }
        let (secrets, mut allowed) = (cut.survey.finish()?, AllowList::default());
        let sources = [cut.survey.variables, cut.survey.configuration];
        for source in sources.iter().flatten() {
            allowed.ask(parse_piece(source, &mut Parser::default())?.root());
        }
        let context = Arc::new(Context { secrets, marks: cut.marks, allowed });
        for (joint, content, entry) in cut.entries {
            feed.push(Section { joint, content, context: Arc::clone(&context) }, entry.piece())?;
        }
        feed.end(Rest { origin, joint: cut.joint, sources, context, remarks: cut.remarks })?;
        Ok(None)
    }

    fn split_saved(
        &self,
        archive: Archive,
        plan: &SavedPlan,
        feed: &mut dyn Feed<Self>,
    ) -> Result<()> {
        let json = saved::to_json(archive, plan, self.0)?;
        self.split(&mut Splitter::new(json.as_bytes()), feed).map(drop)
    }
}

impl Rest {
    /// The end of the line, and the warnings.
    fn finish(&mut self, reading: &PlanReading<'_>) -> Result<(String, Vec<String>)> {
        let (mut out, remarks) = (std::mem::take(&mut self.joint), &mut self.remarks);
        let masker = Masker::of_plan(&reading.policy, &self.context.secrets);
        let writer = SourceWriter { masker: &masker, allowed: &self.context.allowed };
        let (mut first, mut second) = (Parser::default(), Parser::default());
        let variables =
            self.sources[0].as_ref().map(|it| parse_piece(it, &mut first)).transpose()?;
        let configuration =
            self.sources[1].as_ref().map(|it| parse_piece(it, &mut second)).transpose()?;
        let configuration = configuration.as_ref().map(Document::root);
        if let Some(variables) = &variables {
            out.push_str(",\"variables\":");
            writer.push_variables(&mut out, variables.root(), configuration, remarks);
        }
        if let Some(configuration) = configuration {
            out.push_str(",\"configuration\":");
            writer.push_block(&mut out, "", configuration, remarks);
        }
        out.push_str("}\n");
        escape_line_separators(&mut out, 0);

        let mut warnings = Vec::from_iter(remarks.describe_dropped(&masker));
        if remarks.telling_addresses > 0 {
            warnings.push(format!(
                "addresses are never masked, and this many have a secret in their keys: {}",
                remarks.telling_addresses
            ));
        }
        warnings.extend(
            (remarks.withheld > 0)
                .then(|| format!("withheld {}", withheld_words(remarks.withheld))),
        );
        Ok((out, warnings))
    }
}
