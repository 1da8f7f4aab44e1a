//! Finds each delete and create that are one object under a new address.
//!
//! A create is looked up by its rarest value, and creates that start with the same values share
//! that work. So the time grows with the number of values, and not with the number of pairs.

use foldhash::{HashMap, HashSet};

use super::likeness::Likeness;
use super::prune::without;
use crate::error::Result;
use crate::json::{Parser, Value};
use crate::plan::Planned;
use crate::row::{Action, Cell, Resource, Row, RowKind, Source, Summary};
use crate::select::Noise;

/// An id that more objects share, as `-` may be, is followed only to so many of them.
const MOST_OWNERS: usize = 32;

/// A delete or a create, which may be one half of a rename.
pub struct Candidate {
    pub file: String,
    pub document: u64,
    pub address: String,
    resource_type: String,
    is_new: bool,
    likeness: Likeness,
}

/// Whether the change is a create or else a delete, if it is either and `moved` could replace it.
fn is_new(source: Source, action: Action, mode: &str, is_deposed: bool) -> Option<bool> {
    let can_move = source == Source::Plan && mode == "managed" && !is_deposed;
    (can_move && matches!(action, Action::Create | Action::Delete))
        .then_some(action == Action::Create)
}

impl Candidate {
    /// By the real values of a change, less its `noise`.
    pub fn of_plan(planned: &Planned<'_>, noise: &Noise) -> Result<Option<Candidate>> {
        let (change, identity) = (&planned.change, &planned.change.identity);
        let Some(is_new) =
            is_new(change.source, change.action, &identity.mode, identity.deposed.is_some())
        else {
            return Ok(None);
        };
        let Some(object) = planned.comparison.masker.roots()[usize::from(is_new)] else {
            return Ok(None);
        };
        let unknown = planned.comparison.unknown.filter(|_| is_new);
        let candidate = |object: Value<'_>, unknown: Option<Value<'_>>| {
            let scope = (&*identity.file, identity.document, identity.type_name());
            Candidate::new(scope, &identity.address, object, unknown, is_new)
        };
        if noise.is_empty() {
            return Ok(Some(candidate(object.value, unknown)));
        }
        let noise = noise.of(&change.row())?;
        let quiet = |value| without(value, "", &|path| noise.covers_path(path));
        let (object, unknown) = (quiet(object.value), unknown.map(quiet));
        Ok(Some(candidate(object.root(), unknown.as_ref().map(|mask| mask.root()))))
    }

    /// By the masked values of a row that has them.
    pub fn of_row(resource: &Resource) -> Option<Candidate> {
        let is_new =
            is_new(resource.source, resource.action, &resource.mode, resource.deposed.is_some())?;
        let object = if is_new { &resource.after } else { &resource.before }.as_ref()?;
        let scope = (resource.file.as_str(), resource.document, resource.resource_type.as_deref()?);
        Parser::with(|parser| {
            let object = parser.parse_text(object.as_json()).ok()?;
            Some(Candidate::new(scope, &resource.address, object.root(), None, is_new))
        })
    }

    fn new(
        scope: (&str, u64, &str),
        address: &str,
        object: Value<'_>,
        unknown: Option<Value<'_>>,
        is_new: bool,
    ) -> Candidate {
        let (file, document, resource_type) = (scope.0.to_owned(), scope.1, scope.2.to_owned());
        let likeness = Likeness::of(scope, object, unknown, is_new);
        Candidate { file, document, address: address.to_owned(), resource_type, is_new, likeness }
    }
}

#[derive(Clone, Copy)]
pub struct Rename<'a> {
    pub from: &'a Candidate,
    pub to: &'a Candidate,
}

impl<'a> Rename<'a> {
    pub fn row(self, plan: &'a Summary) -> Row<'a> {
        let texts = [&plan.stack, &self.from.address, &self.to.address, &self.to.resource_type];
        let place = [Cell::Text(&plan.file), Cell::Count(plan.document)];
        Row::new(RowKind::Move, &[&place, &texts.map(|text| Cell::Text(text))])
    }
}

pub struct Renames<'a> {
    /// In the order of their deletes.
    pub pairs: Vec<Rename<'a>>,
    /// The addresses of deletes, and of creates, that are too much alike to be paired.
    pub ambiguous: Vec<[Vec<&'a str>; 2]>,
}

/// Creates that are all alike, and the deletes that they are like, by their places among the candidates.
struct Match {
    deletes: Vec<usize>,
    creates: Vec<usize>,
}

impl Renames<'_> {
    pub fn among(candidates: &[Candidate]) -> Renames<'_> {
        let telling = (0..candidates.len()).filter(|&place| candidates[place].likeness.is_telling);
        let (mut pairs, ties) = unique(matches(candidates, telling, false));
        let tied: HashSet<usize> =
            ties.iter().flat_map(|it| it.deletes.iter().chain(&it.creates)).copied().collect();
        pairs.extend(unique(matches(candidates, tied.into_iter(), true)).0);
        pairs.sort_unstable();
        let paired: HashSet<usize> = pairs.iter().flatten().copied().collect();
        drop_orphans(candidates, &mut pairs);
        let unpaired = |places: Vec<usize>| -> Vec<&str> {
            let places = places.into_iter().filter(|place| !paired.contains(place));
            places.map(|place| candidates[place].address.as_str()).collect()
        };
        let ambiguous = ties.into_iter().map(|tie| [tie.deletes, tie.creates].map(unpaired));
        Renames {
            ambiguous: ambiguous
                .filter(|sides| sides.iter().all(|side| !side.is_empty()))
                .collect(),
            pairs: pairs
                .iter()
                .map(|&[from, to]| Rename { from: &candidates[from], to: &candidates[to] })
                .collect(),
        }
    }
}

/// Drops each pair whose new object is still to learn what it belongs to, while the old one belongs
/// to something that is really destroyed. The policies of two unrelated queues look alike so.
fn drop_orphans(candidates: &[Candidate], pairs: &mut Vec<[usize; 2]>) {
    let mut owners: HashMap<(&str, u64, u64), Vec<usize>> = HashMap::default();
    for (place, it) in candidates.iter().enumerate().filter(|_| !pairs.is_empty()) {
        it.likeness
            .identifiers
            .iter()
            .for_each(|&text| owners.entry((&it.file, it.document, text)).or_default().push(place));
    }
    let is_orphan = |&[from, to]: &[usize; 2], kept: &HashSet<usize>| {
        let (old, new) = (&candidates[from], &candidates[to]);
        let mut references = old
            .likeness
            .strings
            .iter()
            .filter(|(key, _)| new.likeness.unknown.binary_search(key).is_ok());
        references.any(|(_, text)| {
            // A bucket's policy has the bucket's id for its own, and then only the types tell which owns which.
            let is_own = old.likeness.identifiers.contains(text);
            let is_parent = |&&owner: &&usize| {
                let rest = old.resource_type.strip_prefix(&candidates[owner].resource_type);
                !is_own || rest.is_some_and(|rest| !rest.is_empty())
            };
            let owners =
                owners.get(&(old.file.as_str(), old.document, *text)).into_iter().flatten();
            let mut parents = owners.take(MOST_OWNERS).filter(is_parent).peekable();
            parents.peek().is_some() && !parents.any(|parent| kept.contains(parent))
        })
    };
    loop {
        let kept: HashSet<usize> = pairs.iter().map(|&[from, _]| from).collect();
        if pairs.extract_if(.., |pair| is_orphan(pair, &kept)).count() == 0 {
            return;
        }
    }
}

/// The pairs in which neither side has another match, and then the other matches.
fn unique(mut matches: Vec<Match>) -> (Vec<[usize; 2]>, Vec<Match>) {
    let mut claims: HashMap<usize, usize> = HashMap::default();
    for it in &matches {
        it.deletes
            .iter()
            .for_each(|&delete| *claims.entry(delete).or_default() += it.creates.len());
    }
    let pairs =
        matches.extract_if(.., |it| matches!(it.deletes[..], [delete] if claims[&delete] == 1));
    let pairs = pairs.map(|it| [it.deletes[0], it.creates[0]]).collect();
    matches.sort_unstable_by_key(|it| it.creates[0]);
    (pairs, matches)
}

fn matches(
    candidates: &[Candidate],
    places: impl Iterator<Item = usize>,
    with_tags: bool,
) -> Vec<Match> {
    let hashes = |place: usize| {
        let Likeness { values, tags, .. } = &candidates[place].likeness;
        values.iter().chain(if with_tags { &tags[..] } else { &[] }).copied()
    };
    let (creates, mut deletes): (Vec<usize>, Vec<usize>) =
        places.partition(|&place| candidates[place].is_new);
    deletes.sort_unstable();
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
    for &delete in deletes.iter().filter(|_| !creates.is_empty()) {
        hashes(delete).for_each(|hash| holders.entry(hash).or_default().push(delete));
    }
    // Each create as its hashes, the rarest first. One with a hash that no delete has is dropped.
    let by_rarity = |create: usize| {
        let ranked = hashes(create).map(|hash| Some((holders.get(&hash)?.len(), hash)));
        let mut ranked: Vec<(usize, u64)> = ranked.collect::<Option<_>>()?;
        ranked.sort_unstable();
        Some((ranked, create))
    };
    let mut creates: Vec<_> = creates.into_iter().filter_map(by_rarity).collect();
    creates.sort_unstable();

    // Level n has the deletes that hold the first n + 1 hashes of the create at hand.
    let (mut levels, mut found): (Vec<(u64, Vec<usize>)>, _) = (Vec::new(), Vec::new());
    for alike in creates.chunk_by(|a, b| a.0 == b.0) {
        let ranked = &alike[0].0;
        let shared =
            levels.iter().zip(ranked).take_while(|((ours, _), (_, theirs))| ours == theirs).count();
        levels.truncate(shared);
        for &(_, hash) in &ranked[shared..] {
            let holding = &holders[&hash];
            let left = levels.last().map_or(holding, |(_, left)| left).iter();
            levels.push((
                hash,
                left.copied().filter(|delete| holding.binary_search(delete).is_ok()).collect(),
            ));
        }
        if let Some((_, deletes)) = levels.last().filter(|(_, deletes)| !deletes.is_empty()) {
            found.push(Match {
                deletes: deletes.clone(),
                creates: alike.iter().map(|&(_, create)| create).collect(),
            });
        }
    }
    found
}
