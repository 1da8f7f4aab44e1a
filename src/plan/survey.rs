//! The first pass over a plan, which finds the secrets that are to be hidden everywhere in it.
//!
//! It holds each distinct secret once, and parses only the entries whose text may have one.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::reading::PlanReading;
use super::valued::Valued;
use crate::error::{Code, Error, Result};
use crate::json::{
    Document, MAX_DEPTH, OwnedPiece, Parser, Piece, RawMembers, Splitter, Value, check_utf8, join,
};
use crate::row::Source;
use crate::secrets::{Findings, Masker, PlanSecrets, Side, Subject, may_hold_secrets};

pub struct Survey<'r> {
    reading: &'r PlanReading<'r>,
    findings: Findings,
    /// Only the configuration says which variables are sensitive, and it comes long after them.
    pub variables: Option<OwnedPiece>,
    pub configuration: Option<OwnedPiece>,
}

impl<'r> Survey<'r> {
    pub fn new(reading: &'r PlanReading<'r>) -> Survey<'r> {
        Survey { reading, findings: Findings::default(), variables: None, configuration: None }
    }

    pub fn add(&mut self, kind: &Valued, piece: Piece<'_>) -> Result<()> {
        self.add_and(kind, piece, |_, _| {})
    }

    /// Adds an entry's secrets. If it may have any, `look` gets the entry and its masker.
    pub fn add_and(
        &mut self,
        kind: &Valued,
        piece: Piece<'_>,
        look: impl FnOnce(Value<'_>, &Masker<'_>),
    ) -> Result<()> {
        let add = |parser: &mut Parser| {
            let json = check_utf8(piece.bytes)?;
            if !self.is_suspect(kind, json) {
                return Ok(());
            }
            let entry = parser.parse_text(json)?;
            kind.with_masker(entry.root(), self.reading, |masker| {
                masker.report(&mut self.findings);
                look(entry.root(), &masker);
            })
        };
        Parser::with(add).map_err(|error| error.at(piece.offset))
    }

    fn is_suspect(&self, kind: &Valued, json: &str) -> bool {
        let is_resource = matches!(
            kind,
            Valued::Change(Source::Plan | Source::Drift) | Valued::Planned | Valued::Prior
        );
        static MASK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("sensitive"));
        static MARK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("true"));
        // Each mask has this word in its key, so a mark can only come after the first of them.
        let masks = MASK.find(json.as_bytes()).filter(|_| is_resource);
        let Some(masks) = masks.filter(|_| self.reading.schemas.is_empty()) else { return true };
        let word = |key: &str| {
            let rest = RawMembers::find_value(json.as_bytes(), key).unwrap_or_default();
            json[json.len() - rest.len()..].split('"').nth(1).unwrap_or_default()
        };
        MARK.find(&json.as_bytes()[masks..]).is_some()
            || (matches!(kind, Valued::Change(_)) || word("mode") == "data")
                && may_hold_secrets(&self.reading.policy, word("type"), json)
    }

    /// Adds the secrets of the coming `values` of a prior state.
    pub(super) fn add_state(&mut self, splitter: &mut Splitter<'_>, depth: usize) -> Result<()> {
        check_depth(depth, splitter)?;
        splitter.members(|splitter, key| match key {
            "root_module" => self.add_state(splitter, depth + 1),
            "child_modules" => splitter.elements(|splitter| self.add_state(splitter, depth + 1)),
            "resources" => splitter.elements(|splitter| self.add(&Valued::Prior, splitter.take()?)),
            _ => splitter.skip(),
        })
    }

    /// Adds the secrets of the data sources in a raw state, which no change of a saved plan holds.
    pub(super) fn add_data_sources(&mut self, state: &[u8]) -> Result<()> {
        let (policy, mut parser) = (&self.reading.policy, Parser::default());
        let mut add = |resource: Piece<'_>| {
            let mode = RawMembers::find_value(resource.bytes, "mode").unwrap_or_default();
            if !mode.starts_with(b"\"data\"") {
                return Ok(());
            }
            let resource = parser.parse(resource.bytes)?;
            let [name, instances] = resource.root().pick(["type", "instances"]);
            let subject = Subject::Resource(name.and_then(Value::as_str).unwrap_or_default());
            for instance in instances.into_iter().flat_map(Value::elements) {
                let [value, paths] = instance.pick(["attributes", "sensitive_attributes"]);
                let sides = [Side::default(), Side { value, paths, ..Side::default() }];
                Masker::new(policy, subject, sides, false).report(&mut self.findings);
            }
            Ok(())
        };
        Splitter::new(state).members(|splitter, key| match key {
            "resources" => splitter.elements(|splitter| add(splitter.take()?)),
            _ => splitter.skip(),
        })
    }

    pub fn finish(&mut self) -> Result<PlanSecrets> {
        let mut parsers = [Parser::default(), Parser::default()];
        let [for_variables, for_configuration] = &mut parsers;
        let variables =
            self.variables.as_ref().map(|it| parse_piece(it, for_variables)).transpose()?;
        let configuration = self
            .configuration
            .as_ref()
            .filter(|it| memmem::find(&it.bytes, b"\"sensitive\"").is_some())
            .map(|it| parse_piece(it, for_configuration))
            .transpose()?;
        let mut findings = std::mem::take(&mut self.findings);
        let module = configuration.as_ref().and_then(|it| it.root().get("root_module"));
        let values = variables.as_ref().map(|it| it.root());
        add_variables(&mut findings, self.reading, module, values, "value");
        Ok(findings.finish())
    }
}

pub fn parse_piece<'a>(piece: &'a OwnedPiece, parser: &'a mut Parser) -> Result<Document<'a>> {
    parser.parse(&piece.bytes).map_err(|error| error.at(piece.offset))
}

/// Adds the secrets among a module's variables. `values` has each one's value under `key`.
fn add_variables(
    findings: &mut Findings,
    reading: &PlanReading<'_>,
    module: Option<Value<'_>>,
    values: Option<Value<'_>>,
    key: &str,
) {
    let [declared, calls] = module.map_or([None; 2], |it| it.pick(["variables", "module_calls"]));
    for (name, [declaration, given]) in join([declared, values]) {
        let [default, sensitive] =
            declaration.map_or([None; 2], |it| it.pick(["default", "sensitive"]));
        for value in [default, given.and_then(|given| given.get(key))].into_iter().flatten() {
            findings.add_variable(
                &reading.policy,
                name,
                value,
                sensitive.is_some_and(Value::is_true),
            );
        }
    }
    for (_, call) in calls.into_iter().flat_map(Value::members) {
        let [module, arguments] = call.pick(["module", "expressions"]);
        add_variables(findings, reading, module, arguments, "constant_value");
    }
}

/// Modules are walked by recursion, so they may nest only as deep as values.
pub fn check_depth(depth: usize, splitter: &Splitter<'_>) -> Result<()> {
    let message = "modules are nested deeper than the limit of 256 levels";
    if depth > MAX_DEPTH {
        Err(Error::new(Code::Limit, message).at(splitter.offset()))
    } else {
        Ok(())
    }
}
