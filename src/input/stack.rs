//! Names the stack that a plan is of, by its path.

use super::gzip::unpacked_name;

/// The plan's path below the `listing` that it was found in, or as it was given: without
/// `.terragrunt-cache` and what follows, without the extension, and without a file name that says
/// only "plan". So `plans/prod/app/tfplan.json` under `plans` is `prod/app`.
pub fn stack_of(file: &str, listing: Option<&str>) -> String {
    let below = listing.and_then(|listing| file.strip_prefix(listing));
    let path = below.map_or(file, |below| below.trim_start_matches('/'));
    let mut steps: Vec<&str> = path.split('/').filter(|step| !matches!(*step, "" | ".")).collect();
    if let Some(cache) = steps.iter().position(|step| *step == ".terragrunt-cache") {
        steps.truncate(cache);
    } else if let Some(name) = steps.pop().map(unpacked_name) {
        let stem = name
            .rsplit_once('.')
            .map(|(stem, _)| stem)
            .filter(|stem| !stem.is_empty())
            .unwrap_or(name);
        let is_generic = ["plan", "tfplan"].iter().any(|word| word.eq_ignore_ascii_case(stem));
        steps.extend((!is_generic).then_some(stem));
    }
    match (path.starts_with('/'), steps.join("/")) {
        (true, stack) => format!("/{stack}"),
        (false, stack) if stack.is_empty() => ".".to_owned(),
        (false, stack) => stack,
    }
}

#[cfg(test)]
mod tests {
    use super::stack_of;

    #[test]
    fn a_stack_is_the_path_without_what_every_plan_has() {
        for (file, listing, stack) in [
            ("plans/prod/app/tfplan.json", Some("plans/"), "prod/app"),
            ("./prod/v1.2/PLAN.JSON", Some("."), "prod/v1.2"),
            ("plans/prod.tfplan", Some("plans"), "prod"),
            ("live/db/.terragrunt-cache/a/b/out.bin", Some("live"), "db"),
            ("plans/tfplan", Some("plans"), "."),
            ("/tmp/db/tfplan.tfplan", None, "/tmp/db"),
            ("plans/prod/plan.json.gz", Some("plans"), "prod"),
            ("-", None, "-"),
        ] {
            assert_eq!(stack_of(file, listing), stack);
        }
    }
}
