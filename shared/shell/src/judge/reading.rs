//! Programs that only read, and the options that make them do more.

use super::word::Word;
use super::{Judge, Verdict};

/// Programs whose arguments are no paths, and whose options are all harmless.
const PRINTERS: &str = "echo pwd true false : whoami id uname basename dirname seq tr which nproc";

/// A reader's name, and its short and long options that write, run something, follow links or
/// take the names of files from elsewhere.
const READERS: [(&str, &str, &str); 26] = [
    ("cat", "", ""),
    ("cmp", "", ""),
    ("comm", "", ""),
    ("cut", "", ""),
    ("df", "", ""),
    ("diff", "lrX", "paginate recursive"),
    ("du", "LX", "dereference files0-from"),
    ("egrep", "Rf", "dereference-recursive"),
    ("fgrep", "Rf", "dereference-recursive"),
    ("file", "CfmzZ", "compile files-from uncompress-noreport"),
    ("grep", "Rf", "dereference-recursive"),
    ("head", "", ""),
    ("ls", "L", "dereference"),
    ("md5sum", "c", "check"),
    ("nl", "", ""),
    ("paste", "", ""),
    ("realpath", "", ""),
    ("rg", "Lfz", "pre follow search-zip hostname-bin"),
    ("sha256sum", "c", "check"),
    ("sort", "oT", "output compress-program temporary-directory files0-from"),
    ("stat", "", ""),
    ("tac", "", ""),
    ("tail", "", ""),
    ("tree", "olR", "fromfile"),
    ("uniq", "", ""),
    ("wc", "", "files0-from"),
];
const GIT_READERS: &str = "status log diff show blame ls-files ls-tree rev-parse rev-list shortlog";
const GIT_SUMMARIES: &str = "-- -n -s --all --graph --oneline --porcelain --short --stat";
const GIT_UNSAFE: &str = "output ext-diff textconv no-index show-signature help";

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

/// Whether a `sed` script only prints a range of lines, as `10,20p` does.
fn prints_lines(script: &Word) -> bool {
    let range = script.text.strip_suffix('p').filter(|_| !script.expands);
    range.is_some_and(|range| range.chars().all(|c| c.is_ascii_digit() || ",$".contains(c)))
}

/// Whether `printf` sets no variable, as `-v` and `%n` do.
fn only_formats(format: &Word) -> bool {
    let mut conversions = format.text.split('%').skip(1);
    let is_modifier = |c: char| !c.is_alphabetic() || "hjlLtz".contains(c);
    let assigns = conversions.any(|it| it.trim_start_matches(is_modifier).starts_with('n'));
    !(assigns || format.expands || format.is_glob || format.is_option())
}

impl Judge<'_> {
    /// Doubts every program that is not known to only read.
    pub(super) fn reading(&mut self, name: &str, args: &[Word]) {
        let all = |test: fn(&str) -> bool| args.iter().all(|arg| !arg.expands && test(&arg.text));
        let is_printer = is_among(PRINTERS, name)
            || (name == "printf" && args.first().is_some_and(only_formats));
        match (name, args) {
            // `{PATH}>file` sets a variable.
            _ if args.iter().any(|arg| arg.expands && arg.text.ends_with('}')) && is_printer => {
                self.doubt();
            }
            _ if is_printer => {}
            ("date", _) if all(|arg| arg.starts_with('+') || arg == "-u") => {}
            ("ps", _) if all(|arg| is_among("aux -e -ef -A", arg)) => {}
            ("sed", [quiet, script, files @ ..])
                if quiet.text == "-n"
                    && prints_lines(script)
                    && !files.iter().any(Word::is_option) =>
            {
                files.iter().for_each(|file| self.reads(file));
            }
            ("git", _) => self.git(args),
            _ => match READERS.iter().find(|reader| reader.0 == name) {
                Some((_, short, long)) => self.reader(name, args, short, long),
                None => self.stranger(args),
            },
        }
    }

    fn stranger(&mut self, args: &[Word]) {
        self.doubt();
        args.iter().for_each(|arg| self.mentions(arg));
    }

    /// A search of a folder needs no check for secrets in it, since the sandbox hides them.
    fn reader(&mut self, name: &str, args: &[Word], short: &str, long: &str) {
        let has = |short: &str, long: &str| args.iter().any(|arg| arg.is_one_of(short, long));
        if has(short, long) || args.iter().any(|arg| arg.expands || arg.is_option() && arg.is_glob)
        {
            self.doubt();
        }
        let (mut operands, mut options_ended) = (Vec::new(), false);
        for arg in args {
            if options_ended || !arg.is_option() || arg.text == "-" {
                operands.push(arg.clone());
            } else if let Some((option, value)) = arg.text.split_once('=')
                && !is_among("--exclude --exclude-dir --glob", option)
            {
                self.reads(&Word::exact(value));
            }
            options_ended |= arg.text == "--";
        }
        // The second operand of `uniq` is its output.
        if name == "uniq" && (operands.len() > 1 || operands.iter().any(|it| it.is_glob)) {
            self.doubt();
        }
        let searches = name == "rg" || name.ends_with("grep");
        let leads_with_pattern = searches && !has("ef", "regexp files");
        if leads_with_pattern && operands.first().is_some_and(|pattern| !pattern.is_glob) {
            operands.remove(0);
        }
        operands.iter().for_each(|path| self.reads(path));
    }

    fn git(&mut self, args: &[Word]) {
        let args =
            args.split_first().filter(|it| it.0.text == "--no-pager").map_or(args, |it| it.1);
        let Some((action, rest)) = args.split_first() else { return };
        let lists = is_among("branch tag remote", &action.text)
            && rest.iter().all(|arg| is_among("-v -vv --list --show-current", &arg.text));
        if !lists && !is_among(GIT_READERS, &action.text) {
            return self.stranger(args);
        }
        let is_summary = |arg: &Word| {
            let is_count = arg.text.trim_start_matches(['-', 'n']).parse::<u32>().is_ok();
            !arg.is_option() || is_count || is_among(GIT_SUMMARIES, &arg.text)
        };
        let prints_files = match &*action.text {
            "diff" | "show" => true,
            "log" | "status" => !rest.iter().all(is_summary),
            _ => false,
        };
        if prints_files && let Verdict::Harmless { histories } = &mut self.verdict {
            histories.extend(self.folders.iter().cloned());
        }
        self.reader("git", rest, "O", GIT_UNSAFE);
        for (_, path) in rest.iter().filter_map(|arg| arg.text.rsplit_once(':')) {
            self.reads(&Word::exact(path));
        }
    }
}
