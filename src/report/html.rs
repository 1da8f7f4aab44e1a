//! The report as one HTML file: a page, its style and its script, with the model as JSON.
//!
//! Nothing from the input is written as HTML. `page/data.js` describes the JSON.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::entry::ReportEntry;
use super::facts::{context_words, marked_values};
use super::findings::{by_rule, mark, message, path_in_diff, place_and_detail, severity, subject};
use super::line_diff::{DiffLine, line_diff, slight_difference};
use super::model::Report;
use super::modules::whole_modules;
use super::notices::{Notice, NoticeDetail, NoticeKind, notices};
use super::outcomes::action_of;
use super::risk::bears_on_risk;
use super::section::Severity;
use super::stacks::worst_first;
use super::text::{Text, Tone, counted};
use super::why::why;
use super::wording::{explanation, module_identity};
use crate::error::Result;
use crate::json::{push_list, push_string};
use crate::parallel::map_chunks;
use crate::row::{Action, Attribute, Cell, Masked};

const PAGE: &str = include_str!("page/report.html");
const STYLE: &str = include_str!("page/report.css");
/// In the order that they build on each other.
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/folds.js"),
    include_str!("page/names.js"),
    include_str!("page/cells.js"),
    include_str!("page/tables.js"),
    include_str!("page/search.js"),
    include_str!("page/grid.js"),
    include_str!("page/charts.js"),
    include_str!("page/stacks.js"),
    include_str!("page/findings.js"),
    include_str!("page/header.js"),
    include_str!("page/detail.js"),
    include_str!("page/print.js"),
    include_str!("page/choices.js"),
    include_str!("page/links.js"),
    include_str!("page/main.js"),
);
/// How many entries one thread writes at a time.
const ENTRIES_PER_JOB: usize = 128;
const LIST: [char; 2] = ['[', ']'];

pub fn html(report: &Report, threads: usize) -> Result<String> {
    let page = PAGE.replace("/* style */", STYLE).replace("/* script */", SCRIPT);
    let (start, end) = page.split_once("/* data */").unwrap_or_default();
    let head = format!(r#"{{"overview":{},"entries":["#, overview(report));
    let mut html = start.to_owned() + &escape_for_script(&head);
    let to_json = |entries: &[ReportEntry]| {
        let mut json = String::new();
        for entry in entries {
            push_entry(&mut json, entry, report);
            json.push(',');
        }
        escape_for_script(&json)
    };
    map_chunks(threads, &report.entries, ENTRIES_PER_JOB, to_json, |json| html.push_str(&json))?;
    html.truncate(html.trim_end_matches(',').len());
    html.extend(["]}", end]);
    Ok(html)
}

/// Makes JSON safe inside a `<script>`. A `<` can only be inside a string, and without one nothing can end the script.
fn escape_for_script(json: &str) -> String {
    json.replace('<', "\\u003c")
}

fn spans(text: &Text) -> Value {
    let spans = text.0.iter().map(|span| match &span.link {
        _ if !span.is_quoted() => json!(span.written()),
        None => json!([span.text]),
        Some(url) => json!([span.text, url]),
    });
    spans.collect()
}

fn detail(detail: &NoticeDetail) -> Value {
    json!({ "text": spans(&detail.text), "below": detail.below.iter().map(spans).collect::<Value>() })
}

fn notice(notice: &Notice) -> Value {
    // The findings have a list of their own, which follows the search.
    let details = notice.details.iter().filter(|_| notice.kind != NoticeKind::Findings);
    json!({ "level": notice.level.label(), "text": spans(&notice.text), "details": details.map(detail).collect::<Value>() })
}

/// The table has a row for each resource, so a module that is destroyed whole is summed up in a notice.
fn notice_of_modules(report: &Report) -> Option<Notice> {
    let modules = whole_modules(&report.entries);
    let text = Text::new(
        Tone::Plain,
        format!("This destroys {}.", counted(modules.len(), "whole module")),
    );
    let details: Vec<NoticeDetail> = modules
        .iter()
        .map(|it| module_identity(report, it).then(": ", it.counts()).into())
        .collect();
    (!details.is_empty()).then_some(Notice {
        level: Severity::Note,
        text,
        details,
        kind: NoticeKind::General,
    })
}

fn rules(report: &Report) -> Value {
    let entries = report.entries.iter().enumerate();
    let entries: HashMap<usize, usize> = entries
        .flat_map(|(place, entry)| entry.findings.iter().map(move |&it| (it, place)))
        .collect();
    let stacks = report.stacks.iter().enumerate();
    let stacks: HashMap<_, usize> =
        stacks.map(|(place, stack)| ((&stack.file, stack.document), place)).collect();
    let mut positions = 0..;
    let rules = by_rule(report.findings()).map(|rule| {
        let findings = rule.iter().zip(&mut positions).map(|(finding, position)| json!({
            "subject": spans(&subject(finding, report.stacks.len() > 1)),
            "more": spans(&place_and_detail(finding, &report.scope.links)),
            "stack": finding.plan.as_ref().and_then(|plan| stacks.get(&(&plan.file, plan.document))),
            "entry": entries.get(&position),
            "path": entries.get(&position).and_then(|&place| path_in_diff(finding, &report.entries[place])),
        }));
        json!({ "name": rule[0].rule.name, "level": severity(&rule[0]).label(), "message": message(&rule[0]).plain(), "findings": findings.collect::<Value>() })
    });
    rules.collect()
}

fn overview(report: &Report) -> Value {
    let (mut notices, minor_notices) = notices(report);
    notices.extend(notice_of_modules(report));
    let tiles = report.tiles().into_iter().map(|(section, count)| {
        let tone = match section.tone() {
            Tone::Red => "red",
            Tone::Magenta => "magenta",
            Tone::Yellow => "yellow",
            Tone::Green => "green",
            Tone::Cyan => "cyan",
            _ => "grey",
        };
        json!({ "section": section.as_str(), "heading": section.heading(), "tone": tone, "count": count })
    });
    let stacks = report.stacks.iter().map(|stack| {
        let plan = stack.plan.as_ref();
        json!({
            "name": stack.name,
            "file": stack.file,
            "document": stack.document,
            "remark": stack.remark(),
            "level": stack.severity().label(),
            "hasFailed": stack.has_failed(),
            "version": plan.map(|plan| &plan.terraform_version),
            "time": plan.map(|plan| &plan.timestamp),
        })
    });
    let why = why(report).into_iter().map(|part| {
        json!({ "level": part.heading, "text": [], "details": part.details.iter().map(detail).collect::<Value>() })
    });
    json!({
        "title": report.title(),
        "selectors": report.scope.selectors,
        "hidden": report.hidden,
        "hasRows": report.has_rows,
        "isApply": report.tells_of_apply(),
        "summary": report.summary_line(),
        "summaryNote": report.summary_note(),
        "onlyStack": report.only_stack(),
        "worstFirst": worst_first(&report.stacks),
        "notices": notices.iter().map(notice).collect::<Value>(),
        "minorNotices": minor_notices.iter().map(notice).collect::<Value>(),
        "why": why.collect::<Value>(),
        "rules": rules(report),
        "tiles": tiles.collect::<Value>(),
        "stacks": stacks.collect::<Value>(),
    })
}

/// Entries are arrays, and written directly, since there may be a great many.
fn push_entry(out: &mut String, entry: &ReportEntry, report: &Report) {
    let (resource, full, links) = (&entry.resource, report.scope.full, &report.scope.links);
    let (outcome, explanation) = (action_of(entry), explanation(resource));
    let reasons = [&outcome].into_iter().chain(&entry.remarks).chain([&explanation]);
    let mut why = String::new();
    push_list(&mut why, LIST, reasons.filter(|it| !it.is_empty()), |out, it| {
        push_string(out, &it.plain())
    });
    let mark = mark(report.findings(), entry).plain();
    let (places, origins) = entry.code.places_and_origins();
    let [code, cause] = [links.at(&places), links.why(entry.named_causes(), &origins)]
        .map(|text| if text.is_empty() { "[]".to_owned() } else { spans(&text).to_string() });
    let attribute_code: HashMap<usize, _> =
        entry.code.attributes.iter().map(|(place, code)| (*place, code)).collect();
    out.push('[');
    for cell in [
        Cell::Count(entry.stack as u64),
        Cell::Text(entry.section.as_str()),
        Cell::Text(resource.action.as_str()),
        Cell::Text(&resource.address),
        Cell::optional(&resource.module),
        Cell::optional(&resource.resource_type),
        Cell::Text(&mark),
        Cell::Json(&why),
        Cell::flag(entry.counted_in().count() > 1),
        Cell::flag(entry.is_denied),
        Cell::optional(&resource.deposed),
        Cell::optional(&resource.previous_address),
        Cell::Json(&code),
        Cell::Json(&cause),
    ] {
        cell.push_json(out);
        out.push(',');
    }
    for value in [
        &resource.resource_name,
        entry.old_name().unwrap_or(&Masked::NULL),
        &resource.resource_group,
        &resource.location,
        &resource.id,
    ] {
        push_value(out, value);
    }
    match entry.outcome.as_ref().and_then(|outcome| outcome.seconds) {
        Some(seconds) => push_extras(
            out,
            &[&entry.extras[..], &[("seconds".to_owned(), seconds.to_string())]].concat(),
        ),
        None => push_extras(out, &entry.extras),
    }
    out.push(',');
    let contexts = entry
        .contexts
        .iter()
        .map(|it| (it, context_words(it, full)))
        .filter(|(_, words)| !words.is_empty());
    push_list(out, LIST, contexts, |out, (context, words)| {
        // The context of the resource itself belongs to none of its attributes.
        let covered = if context.path.is_empty() { 0..0 } else { context.attributes.clone() };
        out.push_str(&json!([covered.start, covered.end, words.plain()]).to_string());
    });
    out.push(',');
    push_list(out, LIST, resource.attributes.iter().enumerate(), |out, (place, attribute)| {
        out.push('[');
        push_string(out, attribute.path.as_str());
        out.extend([",\"", attribute.change.as_str(), "\","]);
        push_value(out, &attribute.before);
        push_value(out, &attribute.after);
        out.push(match attribute.forces_replacement {
            true => '2',
            false
                if resource.action == Action::Update && bears_on_risk(attribute.path.as_str()) =>
            {
                '1'
            }
            false => '0',
        });
        let (extras, (remark, diff)) = (entry.extras_of(place), compared(attribute, full));
        let code = attribute_code.get(&place).map(|code| links.code(code));
        if !extras.is_empty() || !diff.is_empty() || remark.is_some() || code.is_some() {
            out.push(',');
            push_extras(out, extras);
            let diff: Value = diff.iter().map(|line| json!([line.sign, line.parts])).collect();
            out.extend([
                ",",
                &diff.to_string(),
                ",",
                &json!(remark).to_string(),
                ",",
                &spans(&code.unwrap_or_default()).to_string(),
            ]);
        }
        out.push(']');
    });
    out.push(']');
}

/// The words for a difference in case or layout, and the lines to show in place of the two values.
fn compared(attribute: &Attribute, full: bool) -> (Option<String>, Vec<DiffLine>) {
    let slight = || slight_difference(attribute).map(str::to_owned);
    match line_diff(attribute, full) {
        Some(diff) => (diff.remark.or_else(slight), diff.lines),
        None => (slight(), marked_values(attribute).map(Vec::from).unwrap_or_default()),
    }
}

/// A string or null as it is, and all else as its JSON in an array, lest a number lose digits.
fn push_value(out: &mut String, value: &Masked) {
    let json = value.as_json();
    if json.starts_with(['"', 'n']) {
        out.push_str(json);
    } else {
        push_list(out, LIST, [json], push_string);
    }
    out.push(',');
}

fn push_extras(out: &mut String, extras: &[(String, String)]) {
    push_list(out, LIST, extras, |out, (name, value)| {
        push_list(out, LIST, [name, value], |out, text| push_string(out, text))
    });
}
