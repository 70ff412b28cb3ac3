//! What a Python file tells without being run.

use xclaw_core::id;

use super::Program;
use crate::guide;
use crate::manifest::{Kind, Manifest};
use crate::summary::distinct;

const READINGS: [&str; 3] = ["environ[", "environ.get(", "getenv("];

/// Its file names it, so that one which is not enabled need never run.
pub(crate) fn read(text: &str, stem: &str) -> Manifest {
    let variables = distinct(text.lines().filter_map(declaration).flat_map(names));
    let command = xclaw_process::command("");
    let is_given = |name: &String| {
        variables.contains(name) || command.as_std().get_envs().any(|(given, _)| given == &**name)
    };
    let warnings = distinct(readings(text)).into_iter().filter(|name| !is_given(name));
    let warnings = warnings
        .map(|name| {
            format!("it reads {name}, which it gets only with a line `# variables: {name}`")
        })
        .collect();
    let (digest, hosts) = (id::digest(&[text]), distinct(guide::hosts(text)));
    let kind = Kind::Python(Program { digest, variables, hosts, tools: Vec::new() });
    Manifest { name: stem.into(), description: String::new(), kind, warnings }
}

fn declaration(line: &str) -> Option<&str> {
    line.strip_prefix('#')?.trim_start().strip_prefix("variables")?.strip_prefix([':', '：'])
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn names(list: &str) -> impl Iterator<Item = String> {
    list.split(|c| !is_in_name(c)).filter(|name| !name.is_empty()).map(String::from)
}

/// The variables that it reads by a name that is written out.
fn readings(text: &str) -> impl Iterator<Item = String> {
    let arguments = READINGS.into_iter().flat_map(|reading| text.split(reading).skip(1));
    arguments.filter_map(|rest| {
        let name = rest.trim_start().strip_prefix(['"', '\''])?.split(['"', '\'']).next()?;
        (!name.is_empty() && name.chars().all(is_in_name)).then(|| name.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_that_is_read_and_not_declared_gets_a_warning() {
        let text = "# variables: DESK_KEY，DESK_ID\nos.environ['DESK_KEY'], os.getenv( \"DESK_URL\")\n\
                    os.environ.get(name), os.environ[\"PATH\"], get('https://desk.example/a')";
        let Manifest { kind: Kind::Python(program), warnings, .. } = read(text, "desk") else {
            panic!()
        };
        assert_eq!(program.variables, ["DESK_ID", "DESK_KEY"]);
        assert_eq!(program.hosts, ["desk.example"]);
        assert_eq!(
            warnings,
            ["it reads DESK_URL, which it gets only with a line `# variables: DESK_URL`"]
        );
    }
}
