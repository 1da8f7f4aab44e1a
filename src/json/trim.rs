//! Cuts the members that two objects have in common out of their JSON, so that only the rest is parsed.

use super::bytes::{next_escaped, skip_space};
use super::extent::inlined_length;
use super::value::sorts_before;

/// A key and its value in an object's JSON. The offsets count from the object's opening brace.
#[derive(Clone, Copy)]
struct Member<'a> {
    key: &'a [u8],
    end: usize,
    /// Where the next member starts, or else the object's length.
    next: usize,
}

/// The member at `start`. `None` if it is malformed, or if its key has an escape.
#[inline(always)]
fn member(object: &[u8], start: usize) -> Option<Member<'_>> {
    let inside = object.get(start..)?.strip_prefix(b"\"")?;
    let (key, rest) = inside.split_at_checked(next_escaped(inside)?)?;
    rest.starts_with(b"\":").then_some(())?;
    let value = skip_space(object, start + key.len() + 3);
    let end = value + inlined_length(object.get(value..)?)?;
    let next = match object.get(end..)? {
        [b',', b'"', ..] => end + 1,
        [b',', ..] => Some(skip_space(object, end + 1)).filter(|&it| it < object.len())?,
        rest => (rest[skip_space(rest, 0)..] == *b"}").then_some(object.len())?,
    };
    Some(Member { key, end, next })
}

fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    for (number, (a, b)) in a.as_chunks().0.iter().zip(b.as_chunks().0).enumerate() {
        let difference = u128::from_le_bytes(*a) ^ u128::from_le_bytes(*b);
        if difference != 0 {
            return 16 * number + difference.trailing_zeros() as usize / 8;
        }
    }
    let start = a.len().min(b.len()) / 16 * 16;
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

/// Writes two objects without the members that they spell alike, except for the first member and
/// those that `keeps` names. `None` unless both list their keys in order, as Terraform does: of a
/// repeated key only the last value counts, so neither could be cut.
pub fn without_common_members(
    objects: [&str; 2],
    keeps: impl Fn(&[u8]) -> bool,
    out: &mut [String; 2],
) -> Option<()> {
    let (old, new) = (objects[0].as_bytes(), objects[1].as_bytes());
    (old.starts_with(b"{") && new.starts_with(b"{")).then_some(())?;
    out.iter_mut().for_each(String::clear);
    let mut write = |side: usize, json: &str| {
        out[side].push(if out[side].is_empty() { '{' } else { ',' });
        out[side].push_str(json);
    };
    let (mut at, mut last_key) = ([skip_space(old, 1), skip_space(new, 1)], &[][..]);
    while at != [old.len(), new.len()] {
        // The members inside the common prefix of both texts are equal, so only the old text is split there.
        let alike_until = at[0] + common_prefix(old.get(at[0]..)?, new.get(at[1]..)?);
        let mut ours = None;
        while at[0] < old.len() {
            let same = member(old, at[0])?;
            if same.next > alike_until {
                ours = Some(same);
                break;
            }
            sorts_before(last_key, same.key).then_some(())?;
            if last_key.is_empty() || keeps(same.key) {
                let json = objects[0].get(at[0]..same.end)?;
                (0..2).for_each(|side| write(side, json));
            }
            (at, last_key) = ([same.next, at[1] + same.next - at[0]], same.key);
        }
        let theirs = if at[1] < new.len() { Some(member(new, at[1])?) } else { None };
        let Some(key) = ours.into_iter().chain(theirs).map(|it| it.key).min() else { break };
        sorts_before(std::mem::replace(&mut last_key, key), key).then_some(())?;
        for (side, member) in [(0, ours), (1, theirs)] {
            if let Some(member) = member.filter(|it| it.key == key) {
                write(side, objects[side].get(at[side]..member.end)?);
                at[side] = member.next;
            }
        }
    }
    // An object with no member left would read as blank, and not as an object that stays.
    out.iter_mut().try_for_each(|json| (!json.is_empty()).then(|| json.push('}')))
}

#[cfg(test)]
mod tests {
    fn trimmed(old: &str, new: &str) -> Option<[String; 2]> {
        let mut out = Default::default();
        super::without_common_members([old, new], |key| key == b"id", &mut out).map(|()| out)
    }

    #[test]
    fn only_common_members_go() {
        let old = r#"{"a":1,"b":[1],"c":1,"d":null,"id":"x","z":"y"}"#;
        let new = "{\n \"a\":1,\"b\":[1],\"c\":12, \"e\":{},\"id\":\"x\",\"z\":\"y\"}";
        let expected = [r#"{"a":1,"c":1,"d":null,"id":"x"}"#, r#"{"a":1,"c":12,"e":{},"id":"x"}"#];
        assert_eq!(trimmed(old, new).unwrap(), expected);
    }

    #[test]
    fn the_members_that_differ_stay_whatever_the_spacing() {
        use serde_json::{Map, Value, json};
        let values = [
            json!(1),
            json!(12),
            json!(null),
            json!("a\"".repeat(40)),
            json!({"a": [1]}),
            json!([]),
        ];
        let mut random = fastrand::Rng::with_seed(4);
        for round in 0..2000 {
            let (mut old, mut new) = (Map::new(), Map::new());
            for key in ["a", "ab", "b", "c", "id", "z"] {
                let [ours, theirs] = [(); 2].map(|()| random.choice(&values).unwrap().clone());
                match random.usize(..8) {
                    0 if key != "a" => old.extend([(key.into(), ours)]),
                    1 if key != "a" => new.extend([(key.into(), ours)]),
                    case => {
                        new.insert(key.into(), if case == 2 { theirs } else { ours.clone() });
                        old.insert(key.into(), ours);
                    }
                }
            }
            let spell = |object: &Map<_, _>, is_indented| match is_indented {
                true => format!("{:#}", json!(object)),
                false => json!(object).to_string(),
            };
            let [ours, theirs] =
                trimmed(&spell(&old, round & 1 == 1), &spell(&new, round & 2 == 2)).unwrap();
            let left: [Value; 2] = [ours, theirs].map(|it| serde_json::from_str(&it).unwrap());
            for key in old.keys().chain(new.keys()) {
                let (whole, left) =
                    ([old.get(key), new.get(key)], [left[0].get(key), left[1].get(key)]);
                let may_go = whole[0] == whole[1] && key != "a" && key != "id";
                assert!(left == whole || may_go && left == [None; 2], "{key} in round {round}");
            }
        }
    }

    #[test]
    fn objects_that_could_read_otherwise_are_left_whole() {
        for old in
            [r#"{"b":1,"a":2}"#, r#"{"a":1,"a":2}"#, r#"{"\u0061":2}"#, r#"{"a":2,}"#, "{}", "[]"]
        {
            assert_eq!(trimmed(old, r#"{"a":2}"#), None, "{old}");
            assert_eq!(trimmed(r#"{"a":2}"#, old), None, "{old}");
        }
    }
}
