//! Plans that are extreme in one way each, at any size. The stress tests check their rows, and the
//! benchmark how their cost grows.

pub struct Extreme {
    pub name: &'static str,
    /// The size that the tools are meant to take in their stride.
    pub size: usize,
    pub plan: fn(usize) -> String,
}

pub const ALL: [Extreme; 7] = [
    Extreme { name: "bytes in one string", size: 50_000_000, plan: long_string },
    Extreme { name: "keys in one map", size: 200_000, plan: wide_map },
    Extreme { name: "secrets in one resource", size: 20_000, plan: many_secrets },
    Extreme { name: "unnamed blocks, one inserted", size: 50_000, plan: block_inserted },
    Extreme { name: "unnamed blocks, shuffled", size: 50_000, plan: blocks_shuffled },
    Extreme { name: "unnamed blocks, all changed", size: 50_000, plan: blocks_changed },
    Extreme { name: "tiny resources", size: 1_000_000, plan: tiny_resources },
];

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<String>>().join(",")
}

/// Updates one resource. Each argument is the members of an object.
fn update(before: &str, after: &str, mask: &str) -> String {
    let masks = format!(r#""before_sensitive":{{{mask}}},"after_sensitive":{{{mask}}}"#);
    let change =
        format!(r#"{{"actions":["update"],"before":{{{before}}},"after":{{{after}}},{masks}}}"#);
    format!(r#"{{"resource_changes":[{{"address":"a.b","change":{change}}}]}}"#)
}

fn long_string(size: usize) -> String {
    let text = "some \\\"text".repeat(size / 10);
    update(r#""s":"short""#, &format!(r#""s":"{text}""#), "")
}

/// The keys are out of order, and one value changes.
fn wide_map(size: usize) -> String {
    let map = |first: usize| {
        format!(
            r#""m":{{{}}}"#,
            joined((0..size).rev().map(|key| format!(r#""k{key}":{}"#, key.max(first))))
        )
    };
    update(&map(0), &map(1), "")
}

/// Each secret is rotated, and has an unmarked copy.
fn many_secrets(size: usize) -> String {
    let side = |round: usize| {
        let secrets = joined((0..size).map(|key| format!(r#""k{key}":"CANARY-{round}-{key:06}""#)));
        let copies = joined(
            (0..size).map(|key| format!(r#""k{key}":"{round}:CANARY-{round}-{key:06}@db""#)),
        );
        format!(r#""copies":{{{copies}}},"secrets":{{{secrets}}}"#)
    };
    update(
        &side(1),
        &side(2),
        &format!(r#""secrets":{{{}}}"#, joined((0..size).map(|key| format!(r#""k{key}":true"#)))),
    )
}

fn blocks(ports: impl Iterator<Item = usize>, protocol: &str) -> String {
    format!(
        r#""rule":[{}]"#,
        joined(ports.map(|port| format!(
            r#"{{"cidr":["10.0.0.0/8"],"port":{port},"protocol":"{protocol}"}}"#
        )))
    )
}

fn block_inserted(size: usize) -> String {
    update(&blocks((0..size).filter(|&port| port != size / 2), "tcp"), &blocks(0..size, "tcp"), "")
}

/// 7919 is a prime, so this visits every port.
fn scattered(size: usize) -> impl Iterator<Item = usize> {
    (0..size).map(move |port| port * 7919 % size)
}

fn blocks_shuffled(size: usize) -> String {
    update(&blocks(0..size, "tcp"), &blocks(scattered(size), "tcp"), "")
}

fn blocks_changed(size: usize) -> String {
    update(&blocks(0..size, "tcp"), &blocks(scattered(size), "udp"), "")
}

fn tiny_resources(size: usize) -> String {
    let entry = |index: usize| {
        format!(
            r#"{{"address":"a.b[{index}]","change":{{"actions":["create"],"after":{{"n":1}}}}}}"#
        )
    };
    format!(r#"{{"resource_changes":[{}]}}"#, joined((0..size).map(entry)))
}
