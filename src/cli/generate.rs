//! What is made from a tool's flags: shell completions, and the first part of its man page.

use std::io::{self, Write};

use clap::{Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Bash,
    Zsh,
    Fish,
    #[value(hide = true)]
    Man,
}

/// The day that the pages say they were last revised.
const REVISED: &str = "2026-12-25";

impl Generated {
    pub fn print(self, mut command: Command) -> io::Result<()> {
        let (name, mut text) = (command.get_name().to_owned(), Vec::new());
        let mut complete =
            |shell: Shell| clap_complete::generate(shell, &mut command, &name, &mut text);
        match self {
            Generated::Bash => complete(Shell::Bash),
            Generated::Zsh => complete(Shell::Zsh),
            Generated::Fish => complete(Shell::Fish),
            Generated::Man => {
                let page = Man::new(command)
                    .title(name.to_uppercase())
                    .date(REVISED)
                    .source("tfpipe")
                    .manual("tfpipe manual");
                let sections = [
                    Man::render_title,
                    Man::render_name_section,
                    Man::render_synopsis_section,
                    Man::render_description_section,
                    Man::render_options_section,
                ];
                sections.iter().try_for_each(|render| render(&page, &mut text))?;
            }
        }
        io::stdout().write_all(&text)
    }
}
