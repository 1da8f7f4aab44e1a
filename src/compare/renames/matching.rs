//! Matches creates with the deletes that have all of their values.
//!
//! A create is looked up by its rarest value, and creates that start with the same values share
//! that work. So the time grows with the number of values, and not with the number of pairs.

use foldhash::{HashMap, HashSet};

use super::candidate::RenameCandidate;
use super::likeness::Likeness;

/// The positions of a delete and a create among the candidates.
pub type Pair = [usize; 2];

/// Creates that are all alike, and the deletes that they are like, by their positions among the candidates.
pub struct Lookalikes {
    pub deletes: Vec<usize>,
    pub creates: Vec<usize>,
}

/// Pairs the candidates at `places`. Also returns the matches that not even tags could settle.
pub fn pair_up(candidates: &[RenameCandidate], places: &[usize]) -> (Vec<Pair>, Vec<Lookalikes>) {
    let telling = places.iter().copied().filter(|&place| candidates[place].likeness.is_telling);
    let (mut pairs, mut ties) = unique(matches(candidates, telling, false));
    let tied: HashSet<usize> =
        ties.iter().flat_map(|it| it.deletes.iter().chain(&it.creates)).copied().collect();
    pairs.extend(unique(matches(candidates, tied.into_iter(), true)).0);
    let paired: HashSet<usize> = pairs.iter().flatten().copied().collect();
    ties.retain_mut(|tie| {
        tie.deletes.retain(|place| !paired.contains(place));
        tie.creates.retain(|place| !paired.contains(place));
        !tie.deletes.is_empty() && !tie.creates.is_empty()
    });
    (pairs, ties)
}

/// The pairs in which neither side has another match, and then the other matches.
fn unique(mut matches: Vec<Lookalikes>) -> (Vec<Pair>, Vec<Lookalikes>) {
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
    candidates: &[RenameCandidate],
    places: impl Iterator<Item = usize>,
    with_tags: bool,
) -> Vec<Lookalikes> {
    let hashes = |place: usize| {
        let Likeness { values, tags, .. } = &candidates[place].likeness;
        values.iter().chain(if with_tags { &tags[..] } else { &[] }).copied()
    };
    let (creates, mut deletes): (Vec<usize>, Vec<usize>) =
        places.partition(|&place| candidates[place].is_new());
    deletes.sort_unstable();
    let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
    for &delete in deletes.iter().filter(|_| !creates.is_empty()) {
        for hash in hashes(delete) {
            let holding = holders.entry(hash).or_default();
            holding.extend((holding.last() != Some(&delete)).then_some(delete));
        }
    }
    // Each create as its hashes, the rarest first. One with a hash that no delete has is dropped.
    let by_rarity = |create: usize| {
        let mut ranked = Vec::with_capacity(hashes(create).size_hint().0);
        for hash in hashes(create) {
            ranked.push((holders.get(&hash)?.len(), hash));
        }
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
        // A hash that every delete has rules none out.
        let rest = ranked.iter().enumerate().skip(shared);
        let rest = rest.take_while(|&(rank, &(count, _))| rank == 0 || count < deletes.len());
        let mut rest = rest.map(|(_, &(_, hash))| hash);
        let holds = |delete: &usize, hash: u64| holders[&hash].binary_search(delete).is_ok();
        // Once one delete is left, another level would save no later create any work.
        while levels.last().is_none_or(|(_, left)| left.len() > 1)
            && let Some(hash) = rest.next()
        {
            let left = levels.last().map_or(&holders[&hash], |(_, left)| left).iter();
            levels.push((hash, left.copied().filter(|delete| holds(delete, hash)).collect()));
        }
        if let Some((_, deletes @ [first, ..])) = levels.last().map(|(it, left)| (it, &left[..]))
            && rest.all(|hash| holds(first, hash))
        {
            found.push(Lookalikes {
                deletes: deletes.to_vec(),
                creates: alike.iter().map(|&(_, create)| create).collect(),
            });
        }
    }
    found
}
