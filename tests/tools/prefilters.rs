//! The prefilters and fast paths give the same output as their plain twins, which `TFPIPE_PLAIN` selects.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;
use crate::zips::{field, number, zip_of};

#[rustfmt::skip]
const NAMES: [&str; 24] = [
    "password", "pass word", "passwd", "passphrase", "pass", "pwd", "secret", "secret string", "secret key base", "token",
    "connection string", "api key", "access key", "secret key", "client key", "private key", "private key pem",
    "private key openssh", "encryption key", "signing key", "master key", "account key", "shared key", "license key",
];

/// Texts in which `@@` is the secret part.
#[rustfmt::skip]
const SHAPES: [&str; 16] = [
    "postgres://app:@@@db/app", "https://a.example/b?sp=r&sig=@@", "https://hooks.slack.com/services/@@",
    "https://a.webhook.office.com/webhookb2/@@", "-----BEGIN EC PRIVATE KEY-----\n@@\n-----END EC PRIVATE KEY-----\n",
    "Bearer @@", "<a> & bearer @@", "ghp_@@", "github_pat_@@", "glrt-@@", "xoxb-@@", "sk_live_@@", "sk-proj-@@", "AIza@@",
    "run\nhvs.@@", "eyJhbGci.@@",
];

fn name(random: &mut Rng, words: &str, separators: &[&str]) -> String {
    let name = [
        random.choice(["", "db ", "x "]).unwrap(),
        words,
        random.choice(["", "", "2", " 13"]).unwrap(),
    ]
    .concat();
    let name = name.replace(' ', random.choice(separators).unwrap());
    match random.usize(..3) {
        0 => name,
        1 => name.to_uppercase(),
        _ => name
            .chars()
            .map(|it| if random.bool() { it.to_ascii_uppercase() } else { it })
            .collect(),
    }
}

/// One attribute that gives a secret away, the secret as the search must find it, and whether its repeats are hidden.
fn planted(random: &mut Rng, round: usize) -> (String, Value, String, bool) {
    let secret = format!("CANARY-{round}-Zq8xW3vT6yR1uP4s");
    let words = NAMES[round / 8 % NAMES.len()];
    let (key, word) = (
        name(random, words, &["", "_", "-", ".", " ", "__"]),
        name(random, words, &["", "_", "-"]),
    );
    let in_text = |text: String| ("text".to_owned(), json!(text));
    let (key, value) = match round % 8 {
        0 => (key, json!(format!("{secret}<&>\u{2028}\"é"))),
        1 => ("map".to_owned(), json!([{key: secret}])),
        2 => {
            let [name, value] =
                [["name", "key", "Name", "Key"], ["value", "Value", "value", "Value"]]
                    .map(|it| random.choice(it).unwrap());
            ("pairs".to_owned(), json!([{name: key, value: secret}, 97]))
        }
        3 => in_text(
            random
                .choice([
                    format!("a=b;{word}={secret};"),
                    format!("run --a-{word} {secret}"),
                    format!("{word}: {secret}"),
                ])
                .unwrap(),
        ),
        4 | 5 => {
            let shape = SHAPES[round / 8 % SHAPES.len()];
            let whole = [
                "ghp_",
                "github_pat_",
                "glrt-",
                "xoxb-",
                "sk_live_",
                "sk-proj-",
                "AIza",
                "hvs.",
                "eyJhbGci.",
            ];
            let prefix =
                whole.into_iter().find(|prefix| shape.contains(prefix)).unwrap_or_default();
            return (
                "text".to_owned(),
                json!(shape.replace("@@", &secret)),
                [prefix, &secret].concat(),
                true,
            );
        }
        6 => in_text(
            random
                .choice([json!({key: secret}).to_string(), format!("a: b\n{word}: {secret}\n")])
                .unwrap(),
        ),
        _ => {
            in_text(json!({"data": STANDARD.encode(format!("export {word}={secret}"))}).to_string())
        }
    };
    let whole = if round.is_multiple_of(8) { value.as_str().unwrap().to_owned() } else { secret };
    (key, value, whole, round % 8 < 6)
}

/// The objects of a plan or a state: each secret in an object that does not change, and its repeat in one that does.
fn objects(seed: u64) -> Vec<(String, Value, Value)> {
    let (mut random, mut objects) = (Rng::with_seed(seed), Vec::new());
    for round in 0..NAMES.len() * 8 {
        let (key, value, secret, is_repeated) = planted(&mut random, round);
        let padding = "~".repeat(random.usize(..70));
        let holder = json!({"a": padding, key: value, "password": null, "z": {"kms_key": "SHOWN"}});
        let repeat = if is_repeated { format!("use {secret} here") } else { "SHOWN".to_owned() };
        let [old, new] =
            ["old", &repeat].map(|text| json!({"a": [1, {}], "id": "i", "text": text, "z": null}));
        objects.push((format!("holder{round}"), holder.clone(), holder));
        objects.push((format!("repeat{round}"), old, new));
    }
    random.shuffle(&mut objects);
    objects
}

/// JSON as Go writes it.
fn as_terraform(json: &str) -> String {
    ['&', '<', '>', '\u{2028}']
        .iter()
        .fold(json.to_owned(), |json, &it| json.replace(it, &format!("\\u{:04x}", it as u32)))
}

/// Terraform's spelling, that of `jq .`, and one with the escapes of other writers.
fn spellings(document: &Value) -> [Vec<u8>; 3] {
    let odd =
        document.to_string().replace('/', "\\/").replace("ss", "s\\u0073").replace('K', "\\u004b");
    [as_terraform(&document.to_string()), format!("{document:#}"), odd].map(String::into_bytes)
}

fn msgpack(value: &Value) -> Vec<u8> {
    let text = |text: &str| match text.len() {
        length @ ..32 => [&[0xa0 + length as u8], text.as_bytes()].concat(),
        length => [&[0xda], &(length as u16).to_be_bytes()[..], text.as_bytes()].concat(),
    };
    match value {
        Value::String(string) => text(string),
        Value::Number(number) => vec![number.as_u64().unwrap() as u8],
        Value::Array(all) => {
            [0x90 + all.len() as u8].into_iter().chain(all.iter().flat_map(msgpack)).collect()
        }
        Value::Object(all) => {
            let members =
                all.iter().flat_map(|(key, member)| [text(key), msgpack(member)].concat());
            [0x80 + all.len() as u8].into_iter().chain(members).collect()
        }
        _ => vec![0xc0],
    }
}

fn saved_plan(objects: &[(String, Value, Value)]) -> Vec<u8> {
    let mut plan = [number(1, 3), field(14, "1.15.5"), number(25, 1), number(26, 1)].concat();
    for (name, old, new) in objects {
        let [old_side, new_side] = [old, new].map(|side| field(2, field(1, msgpack(side))));
        let change =
            if old == new { old_side } else { [number(1, 3), old_side, new_side].concat() };
        plan.extend(field(
            3,
            [field(13, format!("a.{name}")), field(8, r#"provider["a/b/a"]"#), field(9, change)]
                .concat(),
        ));
    }
    zip_of(&[("tfplan", &plan), ("tfstate", b"{\n\"version\": 4}")])
}

#[track_caller]
fn check(tool: &str, input: &[u8]) {
    let [fast, plain] =
        ["", "TFPIPE_PLAIN=1"].map(|setting| feed(&format!("{setting} {tool}"), input).ok().stdout);
    let difference = fast.lines().zip(plain.lines()).find(|(fast, plain)| fast != plain);
    assert!(difference.is_none() && fast.len() == plain.len(), "{tool}: {difference:#?}");
    assert_eq!(canaries(&fast), [0; 0], "{tool}");
    let encoded = ["Zq8xW3vT6yR1", "q8xW3vT6yR1u", "8xW3vT6yR1uP"].map(|it| STANDARD.encode(it));
    assert!(!encoded.iter().any(|it| fast.contains(it)), "{tool}");
    assert!(fast.contains("use (sensitive"), "{tool}");
}

#[test]
fn planted_secrets_are_hidden_alike_with_the_prefilters_on_and_off() {
    let objects = objects(1);
    let changes = objects.iter().map(|(name, old, new)| {
            let actions = [if old == new { "no-op" } else { "update" }];
            let change = json!({"actions": actions, "before": old, "after": new, "before_sensitive": {}, "after_sensitive": {}});
            json!({"address": format!("a.{name}"), "mode": "managed", "type": "a", "name": name, "change": change})
        });
    let plan = json!({"format_version": "1.2", "resource_changes": Vec::from_iter(changes)});
    for plan in spellings(&plan).into_iter().chain([saved_plan(&objects)]) {
        for tool in [
            "tfplan-flatten",
            "tfplan-flatten --unchanged --values",
            "tfplan-cat --no-configuration",
        ] {
            check(tool, &plan);
        }
    }
    let resources = objects.iter().map(|(name, _, new)| {
            let instance = json!({"attributes": new, "sensitive_attributes": []});
            json!({"mode": "managed", "type": "a", "name": name, "provider": "provider[\"a/b/a\"]", "instances": [instance]})
        });
    let state = json!({"version": 4, "terraform_version": "1.15.5", "lineage": "a", "resources": Vec::from_iter(resources)});
    spellings(&state).iter().for_each(|state| check("tfstate-cat", state));
}

#[test]
fn real_plans_and_states_read_alike_with_the_fast_paths_on_and_off() {
    let plans = "{big,secrets,lists,embedded,actions,targeted,policy/*}/{plan.json,tfplan} saved/*/tfplan cases/*.json";
    let states = "{big,secrets,lists,embedded,policy/*}/{terraform.tfstate,state-show.json}";
    for (tool, inputs) in [
        ("tfplan-flatten --drift", plans),
        ("tfplan-flatten -a --mask '*.env'", plans),
        ("tfstate-cat", states),
    ] {
        // A document too large to open is hidden whole, unless a prefilter shows that it has no secret.
        let script = format!("{tool} $(ls {inputs} 2> /dev/null | grep -v yaml-aliases)");
        let [fast, plain] =
            ["", "TFPIPE_PLAIN=1"].map(|setting| sh(&format!("{setting} {script}")).stdout);
        let difference = fast.lines().zip(plain.lines()).find(|(fast, plain)| fast != plain);
        assert!(difference.is_none() && fast.len() == plain.len(), "{tool}: {difference:#?}");
        assert!(fast.lines().count() > 300, "{tool}");
    }
}

#[test]
fn objects_that_are_copied_from_a_state_hide_the_secrets_of_others() {
    let (secret, digits) = ("CANARY-1-Zq8xW3vT6yR1uP4s", "80417235569");
    let resource = |mode: &str, instances: &[String]| {
        let instances = instances.iter().enumerate().map(|(index, attributes)| {
            format!(r#"{{"index_key": {index}, "attributes": {attributes}, "private": "e30=", "dependencies": ["a.z"]}}"#)
        });
        let instances = Vec::from_iter(instances).join(",\n");
        format!(
            r#"{{"mode": "{mode}", "type": "a", "name": "b", "provider": "provider[\"a/b/a\"]", "instances": [{instances}]}}"#
        )
    };
    let repeats = [
        json!({"text": format!("use {secret} here")}),
        json!({"map": {secret: 1}}),
        json!({"number": digits.parse::<u64>().unwrap()}),
        json!({"encoded": STANDARD.encode(format!("a {secret}"))}),
        json!({"document": json!({"a": [secret]}).to_string().replace('Z', "\\u005a")}),
    ];
    let plain = r#"{"id": "SHOWN", "list": [1.0, {"a": "\u003c"}]}"#.to_owned();
    let mut resources =
        Vec::from_iter(repeats.map(|it| resource("managed", &[plain.clone(), format!("{it:#}")])));
    resources.extend([
        resource("managed", &[plain.clone(), plain]),
        resource("managed", &[r#"{"b": 1, "a": 2, "a": 3}"#.to_owned()]),
        resource(
            "managed",
            &[r#"{"input": {"type": ["list", "string"], "value": ["x"]}}"#.to_owned()],
        ),
        resource("data", &[r#"{"secret_value": "CANARY-2-of-no-schema"}"#.to_owned()]),
        resource("managed", &[json!({"password": secret, "token": digits}).to_string()]),
    ]);
    let state = format!(
        r#"{{"version": 4, "terraform_version": "1.15.5", "lineage": "a", "resources": [{}]}}"#,
        resources.join(",")
    );
    check("tfstate-cat", state.as_bytes());
    feed("tfstate-cat", state.replace(r#""e30=""#, "tru")).refuses(&["not valid JSON"]);
    let values = feed("tfstate-cat --fields values", state.as_bytes()).ok().stdout;
    assert!(!values.contains(digits));
    assert_eq!(values.matches(r#"{"id":"SHOWN","list":[1.0,{"a":"<"}]}"#).count(), 7);
    assert!(
        values.contains(r#"{"a":3,"b":1}"#) && values.contains(r#"{"input":["x"]}"#),
        "{values}"
    );
}

#[test]
fn changes_after_an_unusual_one_are_read_again_alike() {
    let change = |number: usize| {
        let (actions, old) = if number % 3 == 1 { ("no-op", number) } else { ("update", 0) };
        // Change 30 is too long for a `PackedEnvelope`, and change 60 has a member that Terraform does not write.
        let padding = "~".repeat(if number == 30 { 70_000 } else { 900 });
        let extra = if number == 60 { r#","extra":1"# } else { "" };
        let side = |value: usize| format!(r#"{{"padding":"{padding}","value":{value}}}"#);
        format!(
            r#"{{"address":"a.n{number}","type":"a"{extra},"change":{{"actions":["{actions}"],"before":{},"after":{}}}}}"#,
            side(old),
            side(number)
        )
    };
    let changes = Vec::from_iter((1..200).map(change)).join(",");
    let plan = format!(r#"{{"format_version":"1.2","resource_changes":[{changes}]}}"#);
    let expected =
        String::from_iter((1..200).filter(|it| it % 3 != 1).map(|it| format!("a.n{it} {it}\n")));
    let print = "tfplan-filter -a --print '{address} {after}'";
    for script in [
        print.to_owned(),
        format!("f=$(mktemp); cat > $f; {print} $f; rm $f"),
        format!("f=$(mktemp); gzip > $f; {print} $f; rm $f"),
    ] {
        assert_eq!(feed(&script, plan.as_bytes()).ok().stdout, expected, "{script}");
    }
}

/// Runs `tool` on a named file, and asserts that its output and status are the same with the fast paths off.
#[track_caller]
fn of_file(tool: &str, file: &str) -> Run {
    let script = |setting| {
        format!(
            "d=$(mktemp -d) && cd $d && cat > input && {setting} {tool} input; s=$?; rm -r $d; exit $s"
        )
    };
    let [fast, plain] = ["", "TFPIPE_PLAIN=1"].map(|setting| feed(&script(setting), file));
    let difference =
        fast.lines().into_iter().zip(plain.lines()).find(|(fast, plain)| fast != plain);
    assert!(fast.stdout == plain.stdout, "{tool}: {difference:#?}");
    assert_eq!((fast.status, &fast.stderr), (plain.status, &plain.stderr), "{tool}");
    fast
}

/// A plan that is large enough for a worker to scan its prior state. `between` stands before that section.
fn large_plan(between: &str, prior_objects: &str) -> String {
    let change = |number: usize| {
        let sides =
            json!({"before": {"a": "~".repeat(2000)}, "after": {"a": "CANARY-1-Zq8xW3vT6yR1uP4s"}});
        format!(
            r#"{{"address":"a.n{number}","mode":"managed","type":"a","change":{{"actions":["{}"],"before":{},"after":{},"before_sensitive":{{}},"after_sensitive":{{}}}}}}"#,
            if number == 0 { "update" } else { "no-op" },
            sides["before"],
            sides[if number == 0 { "after" } else { "before" }],
        )
    };
    let object = |number| {
        format!(r#"{{"address":"a.n{number}","mode":"managed","type":"a","values":{{}}}}"#)
    };
    let [changes, objects] =
        [Vec::from_iter((0..1200).map(change)), Vec::from_iter((0..1200).map(object))]
            .map(|it| it.join(","));
    let outputs = r#"{"o":{"actions":["create"],"after":"CANARY-2-only-in-the-state"}}"#;
    format!(
        r#"{{"format_version":"1.2","resource_changes":[{changes}],"output_changes":{outputs},{between}"prior_state":{{"values":{{"outputs":{{"o":{{"sensitive":true}}}},"root_module":{{"resources":[{objects}{prior_objects}]}}}}}},"complete":false}}"#
    )
}

#[test]
fn the_prior_state_of_a_large_plan_gives_its_secrets_wherever_it_is_scanned() {
    let holder = |mode: &str| {
        format!(
            r#",{{"address":"b.c","mode":"{mode}","type":"b","values":{{"v":"CANARY-1-Zq8xW3vT6yR1uP4s"}},"sensitive_values":{{"v":true}}}}"#
        )
    };
    let filler = format!(
        r#",{{"address":"data.b.d","mode":"data","type":"b","values":{{"v":"{}"}}}}"#,
        "~".repeat(5 << 20)
    );
    let decoy = r#""other":{"prior_state":{}},"#;
    for (between, objects) in [
        ("", holder("data")),
        ("", holder("managed")),
        (decoy, holder("data")),
        ("", filler + &holder("data")),
    ] {
        let run = of_file("tfplan-flatten", &large_plan(between, &objects)).ok();
        assert_eq!((run.rows().len(), canaries(&run.stdout)), (2, vec![]));
        // The warning comes from `complete`, which follows `prior_state`, so reading went on after that section.
        assert!(run.stderr.contains("incomplete"), "{}", run.stderr);
    }
    // A secret in what only looks like the section is none of this plan's.
    let decoy = format!(
        r#""other":{{"prior_state":{{"values":{{"root_module":{{"resources":[{}]}}}}}}}},"#,
        &holder("data")[1..]
    );
    assert_eq!(canaries(&of_file("tfplan-flatten", &large_plan(&decoy, "")).ok().stdout), [1]);
}

#[test]
fn a_large_plan_is_read_to_its_end_though_its_prior_state_is_scanned_ahead() {
    let (plan, tool) = (large_plan("", ""), "tfplan-filter --print address");
    assert_eq!(of_file(tool, &plan.repeat(2)).ok().stdout, "a.n0\noutput.o\n".repeat(2));
    of_file(tool, &plan.replace(r#""complete":false"#, r#""errored":true"#)).exits(2);
    let of_stdin = format!("f=$(mktemp); cat > $f; ({tool}; cat) < $f; rm $f");
    assert_eq!(feed(&of_stdin, &plan).ok().stdout, "a.n0\noutput.o\n");
    assert!(of_file(tool, &plan[..plan.len() - 100]).exits(2).stderr.contains("cut off"));
    let broken = of_file("tfplan-flatten", &large_plan("", ","));
    assert!(broken.exits(2).stderr.contains("expected a value"));
}

#[test]
fn a_state_is_read_again_alike_from_its_notes() {
    let resource = |name: &str, instances: &[String]| {
        let instances = instances.join(",");
        format!(
            r#"{{"mode":"managed","type":"a","name":"{name}","provider":"provider[\"a/b/a\"]","instances":[{instances}]}}"#
        )
    };
    let instance =
        |members: &str| format!(r#"{{{members}"attributes":{{"v":"{}"}}}}"#, "~".repeat(1000));
    let counted = Vec::from_iter((0..200).map(|it| instance(&format!(r#""index_key":{it},"#))));
    let mut resources =
        Vec::from_iter((0..300).map(|it| resource(&format!("n{it}"), &[instance("")])));
    resources.insert(150, resource("large", &counted));
    #[rustfmt::skip]
    let unusual = [
        r#""status":"tainted","#, r#""deposed":"00aa","#, r#""index_key":"a\"é","#, r#""index_key":null,"#, r#""index_key":1,"index_key":2,"#,
        r#""schema_version":"3","#, r#""schema_version":3,"#, r#""dependencies":[],"#, r#""dependencies":["a.b","","c[\"d\"]"],"#,
        r#""depends_on":["a.b"],"#, r#""provider":"provider[\"a/b/c\"]","#, r#""st\u0061tus":"tainted","#, r#""identity":{"b":1,"a":2},"#,
    ];
    resources.extend(unusual.map(|members| resource("unusual", &[instance(members)])));
    let state = |resources: &[String]| {
        let (first, second) = (resources[..9].join(" ,\n "), resources[9..].join(","));
        format!(
            r#"{{"version":4,"terraform_version":"1.15.5","outputs":{{"o":{{"value":"~"}}}},"resources":[{first}],"resources":[{second}]}}"#
        )
    };
    let objects = 300 + counted.len() + unusual.len();
    assert_eq!(of_file("tfstate-cat", &state(&resources)).ok().rows().len(), objects);
    assert_eq!(
        of_file("tfstate-cat -a --outputs", &state(&resources)).ok().rows().len(),
        objects + 1
    );
    resources[200] = r#"{"mode":"managed","type":"a","instances":[]}"#.to_owned();
    let state = state(&resources);
    let place = format!("byte {}", state.find(&resources[200]).unwrap());
    assert!(feed("tfstate-cat", &state).exits(2).stderr.contains(&place));
}

#[test]
fn a_resource_is_searched_by_the_last_of_its_repeated_types() {
    let (first, last) =
        (r#""mode":"managed","name":"b","type":"a""#, r#""type":"aws_ssm_parameter""#);
    let secret = "CANARY-1-Zq8xW3vT6yR1uP4s";
    let (provider, instances) = (
        r#""provider":"provider[\"a/b/a\"]""#,
        format!(r#""instances":[{{"attributes":{{"value":"{secret}"}}}}]"#),
    );
    let repeater =
        format!(r#"{{{first},{provider},"instances":[{{"attributes":{{"v":"use {secret}"}}}}]}}"#);
    let state = |resources: String| {
        format!(r#"{{"version":4,"terraform_version":"1.15.5","resources":[{resources}]}}"#)
    };
    for members in
        [[last, provider, &instances], [provider, last, &instances], [provider, &instances, last]]
    {
        check(
            "tfstate-cat",
            state(format!("{repeater},{{{first},{}}}", members.join(","))).as_bytes(),
        );
    }
    let run = feed("tfstate-cat", state(format!(r#"{{{first},{instances},{last},"z":[]}}"#))).ok();
    assert_eq!((run.rows().len(), canaries(&run.stdout)), (1, vec![]));
    for end in ["}\x0c]}", "}]\x0c}", "\x0c}]}"] {
        feed("tfstate-cat", state(repeater.replace("}]}", end))).refuses(&["not valid JSON"]);
    }
}
