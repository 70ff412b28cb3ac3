//! Nothing here runs a command.

use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::Verdict;
use crate::Shell;

const RULINGS: [&str; 3] = ["[allow]", "[confirm]", "[deny]"];
/// `@` is the command.
const CHAINS: [&str; 7] =
    ["ls; @", "ls && @", "ls | @", "@\nls", "(\n@\n)", "echo $(\n@\n)", "if ls; then\n@\nfi"];
const WRAPPERS: [&str; 5] = ["sh -c", "eval", "sudo bash -c", "timeout 1 sh -c", "xargs sh -c"];

fn workspace() -> (TempDir, Shell) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().join("project");
    for file in ["a.txt", ".env", "src/main.rs", "data/x", "flags/-o"] {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::write(root.join(file), "").unwrap();
    }
    symlink("/etc", root.join("out")).unwrap();
    symlink(".env", root.join("innocent")).unwrap();
    (folder, Shell { data_dir: root.join("data"), root, only_programs: None })
}

fn gravity(shell: &Shell, command: &str) -> usize {
    match shell.classify(command) {
        Verdict::Harmless { .. } => 0,
        Verdict::Doubtful => 1,
        Verdict::Forbidden(_) => 2,
    }
}

fn cases() -> Vec<(String, usize)> {
    let (mut cases, mut expected) = (Vec::new(), 0);
    for line in include_str!("cases.txt").lines().skip(1) {
        match RULINGS.iter().position(|ruling| *ruling == line) {
            Some(ruling) => expected = ruling,
            None => cases.push((line.replace('⏎', "\n"), expected)),
        }
    }
    cases
}

#[test]
fn commands_are_judged_by_what_they_do() {
    let (_folder, shell) = workspace();
    let mut wrong = cases();
    wrong.retain(|(command, expected)| gravity(&shell, command) != *expected);
    assert_eq!(wrong, []);
}

#[test]
fn burying_a_denied_command_leaves_it_denied() {
    let (_folder, shell) = workspace();
    for burial in ["eval ".repeat(500), "ls; ".repeat(30_000), "ls || ".repeat(500)] {
        assert_eq!(gravity(&shell, &format!("{burial}reboot")), 2);
    }
}

#[test]
fn strict_mode_takes_one_listed_program_with_literal_arguments() {
    let (_folder, shell) = workspace();
    let shell = Shell { only_programs: Some(vec!["ls".into(), "rm".into()]), ..shell };
    let argv = shell.strict_argv(r#"ls -l 'a; b' "c \"d\"" e\ f '' '*'"#).unwrap().unwrap();
    assert_eq!(argv, ["ls", "-l", "a; b", "c \"d\"", "e f", "", "*"]);
    assert_eq!([gravity(&shell, "ls src"), gravity(&shell, "rm a.txt")], [0, 1]);
    let denied = "pwd,./ls,ls | ls,ls; ls,ls\nls,ls &,ls > x,>x ls,ls $A,ls $(ls),ls *,ls ~,\
        A=1 ls,ls ',,rm -r .";
    for command in denied.split(',') {
        assert_eq!(gravity(&shell, command), 2, "{command}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(10),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn wrapping_or_chaining_never_lowers_a_ruling(
        (command, _) in select(cases()),
        chain in select(&CHAINS[..]),
        wrappers in prop::collection::vec(select(&WRAPPERS[..]), 0..3),
    ) {
        let (_folder, shell) = workspace();
        // A chain may finish a command that was cut short.
        prop_assume!(!command.ends_with("&&"));
        let wrapped = wrappers.iter().fold(chain.replace('@', &command), |inner, wrapper| {
            format!("{wrapper} '{}'", inner.replace('\'', r#"'"'"'"#))
        });
        prop_assert!(gravity(&shell, &wrapped) >= gravity(&shell, &command), "{}", wrapped);
    }

    #[test]
    fn no_text_panics_or_hides_the_line_before_it(noise in r#"[a-c 中$(){}<>|&;'"`\\*~=#\n\[-]{0,30}"#) {
        let (_folder, shell) = workspace();
        prop_assert_eq!(gravity(&shell, &format!("reboot;\n{noise}")), 2);
    }
}
