//! Which outputs are exported, and under which keys.

use crate::path::Pattern;
use crate::row::Output;

/// `--only`, `--exclude`, `--prefix` and `--upper`.
pub struct Choice {
    pub only: Vec<String>,
    pub exclude: Vec<String>,
    pub prefix: String,
    pub upper: bool,
}

pub struct Export<'o> {
    pub key: String,
    pub output: &'o Output,
    /// `--only` spells out its name, so it is wanted even if it is secret.
    pub named: bool,
}

impl Choice {
    /// Each `--only` as a new key, if it gives one, and a name or a pattern.
    fn wanted(&self) -> impl Iterator<Item = (Option<&str>, &str)> {
        self.only.iter().map(|only| {
            only.split_once('=').map_or((None, only.as_str()), |(key, name)| (Some(key), name))
        })
    }

    /// What to say if `--only` spells out a name that is not among `names`.
    pub fn lacking<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Option<String> {
        let exact = self.wanted().filter(|(key, name)| key.is_some() || !name.contains(['*', '?']));
        let absent =
            exact.map(|(_, name)| name).find(|&wanted| names.clone().all(|name| name != wanted))?;
        Some(missing(absent, names))
    }

    /// A key that `--only` gives stands as it is, and takes the place of the usual one.
    pub fn choose<'o>(&self, outputs: &'o [Output]) -> Vec<Export<'o>> {
        let compile = |pattern: &str| Pattern::new(pattern, false);
        let included: Vec<Pattern> =
            self.wanted().filter(|(key, _)| key.is_none()).map(|(_, name)| compile(name)).collect();
        let excluded: Vec<Pattern> = self.exclude.iter().map(|name| compile(name)).collect();
        let mut chosen = Vec::new();
        for output in outputs
            .iter()
            .filter(|output| !excluded.iter().any(|pattern| pattern.matches(&output.name)))
        {
            let usual = || {
                let key = format!("{}{}", self.prefix, output.name);
                if self.upper { key.to_uppercase() } else { key }
            };
            let named = self.wanted().filter(|&(_, name)| name == output.name);
            let mut keys: Vec<String> =
                named.map(|(key, _)| key.map_or_else(usual, str::to_owned)).collect();
            keys.dedup();
            if keys.is_empty()
                && (self.only.is_empty()
                    || included.iter().any(|pattern| pattern.matches(&output.name)))
            {
                chosen.push(Export { key: usual(), output, named: false });
            }
            chosen.extend(keys.into_iter().map(|key| Export { key, output, named: true }));
        }
        chosen
    }
}

/// Says that there is no such output, and which names come nearest.
pub fn missing<'n>(wanted: &str, names: impl Iterator<Item = &'n str>) -> String {
    let likeness = |name: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &name.to_lowercase());
    let mut names: Vec<(f64, &str)> = names.map(|name| (likeness(name), name)).collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest: Vec<&str> = names.iter().take(3).map(|&(_, name)| name).collect();
    if nearest.is_empty() {
        return format!(
            "no output `{wanted}`: there are no outputs at all. Has the configuration been applied?"
        );
    }
    format!("no output `{wanted}`. The nearest: {}", nearest.join(", "))
}
