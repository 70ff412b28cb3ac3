//! Which program a command runs, behind any wrappers.

use super::Judge;
use super::places::{Place, real};
use super::word::Word;

const SYSTEM_FOLDERS: [&str; 2] = ["/bin/", "/usr/bin/"];
const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "su", "script"];

/// A program that runs its arguments: its name, its options that take a value, how many operands
/// precede the command, and whether it is harmless without options.
const WRAPPERS: [(&str, &str, usize, bool); 24] = [
    ("builtin", "", 0, false),
    ("busybox", "", 0, false),
    ("chroot", "", 1, false),
    ("chrt", "", 1, false),
    ("command", "", 0, true),
    ("doas", "-u -C", 0, false),
    ("env", "-u -C --unset --chdir", 0, true),
    ("exec", "-a", 0, false),
    ("fakeroot", "-i -s", 0, false),
    ("flock", "-w -E --timeout", 1, false),
    ("ionice", "-c -n --class", 0, false),
    ("nice", "-n --adjustment", 0, true),
    ("nohup", "", 0, false),
    ("pkexec", "--user", 0, false),
    ("setsid", "", 0, false),
    ("stdbuf", "-i -o -e", 0, false),
    ("strace", "-e -o -p -s -u", 0, false),
    ("sudo", "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0, false),
    ("taskset", "", 1, false),
    ("time", "-f -o --format --output", 0, true),
    ("timeout", "-k -s --kill-after --signal", 1, true),
    ("unshare", "-S -G", 0, false),
    ("watch", "-n --interval", 0, false),
    ("xargs", "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs", 0, false),
];

impl Judge<'_> {
    /// `input` is what here-documents feed it.
    pub(super) fn program(&mut self, words: &[Word], input: &[String]) {
        let Some((first, args)) = words.split_first() else { return };
        let name = first.text.rsplit('/').next().unwrap_or_default();
        let folder = first.text.strip_suffix(name).unwrap_or_default();
        if first.expands
            || first.is_glob
            || !(folder.is_empty() || SYSTEM_FOLDERS.contains(&folder))
        {
            self.doubt();
        }
        if self.functions.contains(&first.text) {
            return self.forbid("命令定义了调用自身的函数，可能耗尽进程。");
        }
        self.descend(|judge| match name {
            "cd" | "pushd" => judge.enter(args.iter().find(|arg| !arg.is_option()), args.len()),
            "eval" => judge.evaluate(args),
            "trap" => judge.evaluate(args.get(..1).unwrap_or_default()),
            "find" => judge.find(args),
            _ if SHELLS.contains(&name) => judge.shell(name, args, input),
            _ => {
                if !judge.wrapper(name, args, input) {
                    judge.changing(name, args);
                    judge.reading(name, args);
                }
            }
        });
    }

    fn enter(&mut self, folder: Option<&Word>, arguments: usize) {
        let home = Word { expands: true, ..Word::exact("~") };
        let folder = folder.unwrap_or(&home);
        // The shell takes `link/..` by its spelling, and the kernel does not.
        if arguments != 1 || folder.text.contains("..") {
            self.doubt();
        }
        self.reads(folder);
        self.entered = self.paths(folder).iter().map(|path| real(path)).collect();
        self.may_be_in(self.entered.clone());
    }

    fn evaluate(&mut self, words: &[Word]) {
        self.doubt();
        self.script(&words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "));
    }

    fn shell(&mut self, name: &str, args: &[Word], input: &[String]) {
        let is_plain = |script: &Word| !script.expands && !script.is_glob;
        let is_inline = matches!(args, [option, script] if option.text == "-c" && is_plain(script));
        if !is_inline || !matches!(name, "sh" | "bash") {
            self.doubt();
            args.iter().for_each(|arg| self.mentions(arg));
        }
        let after = args.iter().skip_while(|arg| !arg.is_one_of("c", "command"));
        let scripts = after.filter(|arg| !arg.is_option()).map(|arg| &arg.text);
        scripts.chain(input).for_each(|script| self.script(script));
    }

    fn wrapper(&mut self, name: &str, mut args: &[Word], input: &[String]) -> bool {
        let Some(&(_, valued, mut operands, harmless)) = WRAPPERS.iter().find(|it| it.0 == name)
        else {
            return false;
        };
        if !harmless {
            self.doubt();
        }
        while let Some((arg, rest)) = args.split_first() {
            let option = arg.text.as_str();
            if !arg.is_option() && !option.contains('=') {
                if operands == 0 {
                    break;
                }
                operands -= 1;
            } else if (name, option) != ("nice", "-n") {
                self.doubt();
            }
            match (name, option) {
                ("command", "-v" | "-V") => return true,
                ("env", "-S" | "--split-string") | ("flock", "-c") => self.evaluate(rest),
                ("env", "-C" | "--chdir") | ("sudo", "-D" | "--chdir") => {
                    self.enter(rest.first(), 1)
                }
                _ => {}
            }
            let takes_value = valued.split_whitespace().any(|known| known == option);
            let (own, rest) = args.split_at((1 + usize::from(takes_value)).min(args.len()));
            if own.iter().any(|word| word.expands || word.is_glob) {
                self.doubt();
            }
            args = rest;
        }
        match name {
            _ if args.is_empty() => self.doubt(),
            "watch" => self.evaluate(args),
            _ => self.program(args, input),
        }
        true
    }

    fn find(&mut self, args: &[Word]) {
        const ACTIONS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
        const UNSAFE: &str = "-delete -fls -fprint -fprint0 -fprintf -files0-from -L -follow";
        const FILTERS: &str = "-name -iname -path -ipath -regex -empty -mtime -mmin -newer -size";
        let has =
            |options: &str| args.iter().any(|arg| options.split(' ').any(|it| it == arg.text));
        if has(UNSAFE) || args.iter().any(|arg| arg.expands || arg.is_glob) {
            self.doubt();
        }
        let starts = args.iter().skip_while(|arg| matches!(&*arg.text, "-H" | "-L" | "-P" | "--"));
        let mut starts: Vec<_> = starts.take_while(|arg| !arg.is_option()).cloned().collect();
        if starts.is_empty() {
            starts.push(Word::exact("."));
        }
        if has("-D") || args.iter().any(|arg| arg.text.starts_with("-O")) {
            self.doubt();
        }
        for start in &starts {
            self.reads(start);
            // A filtered search of the workspace finds some of its files, and not the whole.
            let is_root = self.paths(start).iter().all(|path| self.places.of(path) == Place::Root);
            let found = if is_root && has(FILTERS) { Word::unknown() } else { start.clone() };
            if has("-delete") {
                self.changing("rm", std::slice::from_ref(&found));
            }
            for action in args.split(|arg| ACTIONS.contains(&&*arg.text)).skip(1) {
                self.doubt();
                let words = action.iter().take_while(|word| !matches!(&*word.text, ";" | "+"));
                let words = words.map(|word| if word.text == "{}" { &found } else { word });
                self.program(&words.cloned().collect::<Vec<_>>(), &[]);
            }
        }
    }
}
