//! Tells by its name what an attribute means to a reviewer, whichever provider it is from.

use crate::json::Sieve;

/// Parts of the names of what decides whether data outlives its resource.
#[rustfmt::skip]
const DATA_LOSS: [&str; 9] = [
    "deletion_protection", "deletion_policy", "final_snapshot", "force_destroy", "force_delete", "purge_protection",
    "delete_protection", "termination_protection", "disable_api_termination",
];

/// Parts of the names of what decides who can reach or read a resource.
#[rustfmt::skip]
const EXPOSURE: [&str; 13] = [
    "public", "cidr", "principal", "encrypt", "kms_key", "anonymous", "address_prefix", "source_ranges", "ip_rules",
    "ip_address_range", "authorized_networks", "container_access_type", "src_ip_ranges",
];
const EXPOSURE_KEYS: [&str; 5] = ["acl", "member", "members", "start_ip_address", "end_ip_address"];

/// The words by which one rule, statement or binding is known from the next.
#[rustfmt::skip]
const RULE_WORDS: [&str; 8] = ["port", "ports", "protocol", "effect", "role", "action", "direction", "resource"];

/// The ends of the types whose whole resource is one rule of a firewall.
#[rustfmt::skip]
const TRAFFIC_RULES: [&str; 9] = [
    "security_group_rule", "ingress_rule", "egress_rule", "acl_rule", "security_rule", "admin_rule", "firewall",
    "firewall_rule", "firewall_policy_rule",
];
/// The attributes that say what a standalone rule lets in or out, besides those that `bears_on_risk` and `describes_a_rule` know.
#[rustfmt::skip]
const TRAFFIC_KEYS: [&str; 13] = [
    "type", "egress", "access", "allow", "deny", "layer4_configs", "source_range", "source_tags", "target_tags",
    "source_security_group_id", "referenced_security_group_id", "prefix_list_id", "prefix_list_ids",
];

/// Whether a path holds any of the `parts`, in any case.
fn holds_any(path: &str, parts: &[&[&str]]) -> bool {
    static SIEVE: Sieve = Sieve::of_texts(&[&DATA_LOSS, &EXPOSURE]);
    SIEVE.any(path.as_bytes(), |place| {
        let starts_here = |part: &&str| {
            path.as_bytes()[place..]
                .get(..part.len())
                .is_some_and(|it| it.eq_ignore_ascii_case(part.as_bytes()))
        };
        parts.iter().any(|parts| parts.iter().any(starts_here))
    })
}

pub fn bears_on_data_loss(path: &str) -> bool {
    holds_any(path, &[&DATA_LOSS])
}

/// Whether an attribute bears on exposure or on data loss, and so is never folded away.
pub fn bears_on_risk(path: &str) -> bool {
    let key = last_key(path);
    (holds_any(path, &[&EXPOSURE, &DATA_LOSS]) || EXPOSURE_KEYS.contains(&key))
        && !path.starts_with("tags")
        && !key.starts_with("public_key")
        && !key.ends_with("association_id")
}

/// Whether an attribute says what its rule applies to, as a port or an effect does.
pub fn describes_a_rule(path: &str) -> bool {
    let key = last_key(path);
    let key = key.strip_prefix("Not").unwrap_or(key);
    let last_word = key
        .trim_end_matches("_ranges")
        .trim_end_matches("_range")
        .rsplit('_')
        .next()
        .unwrap_or(key);
    RULE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(last_word))
}

/// Whether a resource of this type is one rule of a firewall, a security group or a network ACL.
pub fn is_traffic_rule(resource_type: &str) -> bool {
    TRAFFIC_RULES.iter().any(|end| resource_type.ends_with(end))
}

/// Whether an attribute of such a rule gives its ports, protocol, direction, verdict or addresses.
pub fn defines_traffic(path: &str) -> bool {
    TRAFFIC_KEYS.contains(&last_key(path)) || describes_a_rule(path) || bears_on_risk(path)
}

/// The words of a path that are among `words`.
pub fn words_among<'a>(path: &'a str, words: &'a [&str]) -> impl Iterator<Item = &'a str> {
    path.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| words.contains(word))
}

/// The last name in a path, without the index that follows it.
fn last_key(path: &str) -> &str {
    let step = &path[path.bytes().rposition(|it| it == b'.').map_or(0, |dot| dot + 1)..];
    &step[..step.bytes().position(|it| it == b'[').unwrap_or(step.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_found_anywhere_in_a_path_and_in_any_case() {
        for part in DATA_LOSS.into_iter().chain(EXPOSURE) {
            for lead in 0..70 {
                let path = format!("{}{}", "x".repeat(lead), part.to_uppercase());
                assert!(bears_on_risk(&path) && !bears_on_risk(&path[..path.len() - 1]), "{path}");
                assert_eq!(bears_on_data_loss(&path), DATA_LOSS.contains(&part), "{path}");
            }
        }
    }
}
