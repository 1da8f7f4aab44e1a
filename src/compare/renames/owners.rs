//! Drops the pairs that look alike only because the new object's owner is still unknown.
//!
//! The policy of a new queue has an unknown `queue_url`, and so it matches the policy of any queue
//! that goes. Such a pair stands only if the old owner is renamed too.

use foldhash::{HashMap, HashSet};

use super::candidate::RenameCandidate;

/// An id that more objects share, as `-` may be, is followed only to so many of them.
const MOST_OWNERS: usize = 32;

/// The deleted objects that have each identifier, in each plan.
type Owners<'a> = HashMap<(&'a str, u64, u64), Vec<usize>>;

/// Each pair is the places of a delete and a create among the `candidates`.
pub fn drop_orphans(candidates: &[RenameCandidate], pairs: &mut Vec<[usize; 2]>) {
    // The pairs arrive in hash order. Sorted, they visit the candidates in memory order, with fewer cache misses.
    pairs.sort_unstable();
    let mut owners = Owners::default();
    owners.reserve(2 * pairs.len());
    for (place, it) in candidates.iter().enumerate().filter(|_| !pairs.is_empty()) {
        for &text in &it.likeness.identifiers {
            owners.entry((&it.file, it.document, text)).or_default().push(place);
        }
    }
    let needs: HashMap<usize, Vec<Vec<usize>>> =
        pairs.iter().map(|&pair| (pair[0], needs(candidates, &owners, pair))).collect();
    let mut dependents: HashMap<usize, Vec<usize>> = HashMap::default();
    for (&delete, needs) in &needs {
        needs.iter().flatten().for_each(|&owner| dependents.entry(owner).or_default().push(delete));
    }
    let mut renamed: HashSet<usize> = needs.keys().copied().collect();
    let mut doubted: Vec<usize> = needs.keys().copied().collect();
    while let Some(delete) = doubted.pop() {
        let stands =
            needs[&delete].iter().all(|owners| owners.iter().any(|owner| renamed.contains(owner)));
        if !stands && renamed.remove(&delete) {
            doubted.extend(dependents.get(&delete).into_iter().flatten());
        }
    }
    pairs.retain(|[delete, _]| renamed.contains(delete));
}

/// Lists of deleted objects, of each of which one must be renamed for this pair to stand.
fn needs(candidates: &[RenameCandidate], owners: &Owners<'_>, pair: [usize; 2]) -> Vec<Vec<usize>> {
    let [old, new] = pair.map(|place| &candidates[place]);
    let (mut needs, mut is_open) = (Vec::new(), false);
    for string in
        old.likeness.strings.iter().filter(|it| new.likeness.unknown.binary_search(&it.key).is_ok())
    {
        // A bucket's policy has the bucket's id for its own, and then only the types tell which owns which.
        let is_own = old.likeness.identifiers.contains(&string.text);
        let owns = |&owner: &usize| {
            let rest = old.resource_type.strip_prefix(&candidates[owner].resource_type);
            !is_own || rest.is_some_and(|rest| !rest.is_empty())
        };
        let named =
            owners.get(&(old.file.as_str(), old.document, string.text)).into_iter().flatten();
        let named: Vec<usize> = named.take(MOST_OWNERS).copied().filter(owns).collect();
        // An owner that is not deleted stays, so the new object's unknown owner is another.
        if !named.is_empty() || string.names_owner {
            needs.push(named);
        }
        is_open = true;
    }
    if is_open && needs.is_empty() && !new.likeness.is_distinctive {
        needs.push(Vec::new());
    }
    needs
}
