//! Programs that destroy or overwrite, and what they may not be aimed at.

use super::Judge;
use super::places::Place;
use super::word::Word;

const NEVER: &str = "mkfs mke2fs mkswap wipefs fdisk sfdisk parted blkdiscard shutdown reboot halt \
    poweroff init telinit insmod rmmod killall5";

impl Judge<'_> {
    pub(super) fn changing(&mut self, name: &str, args: &[Word]) {
        let family = name.split('.').next().unwrap_or_default();
        let operands: Vec<_> = args.iter().filter(|arg| !arg.is_option()).collect();
        let has = |short, long| args.iter().any(|arg| arg.is_one_of(short, long));
        let has_word = |words: &[&str]| args.iter().any(|arg| words.contains(&&*arg.text));
        match name {
            _ if NEVER.split_whitespace().any(|never| never == family) => {
                self.forbid(format!("{family} 会破坏磁盘或系统。"));
            }
            "systemctl" if has_word(&["reboot", "poweroff", "halt"]) => {
                self.forbid("命令会关闭系统。");
            }
            "dd" if args
                .iter()
                .any(|it| it.text.starts_with("if=") || it.text.starts_with("of=")) =>
            {
                self.forbid("dd 会直接读写磁盘。");
            }
            "kill" if args.iter().skip(1).any(|arg| arg.text == "-1") => {
                self.forbid("命令会结束所有进程。");
            }
            "rm" | "rmdir" | "unlink" | "shred" => {
                operands.iter().for_each(|path| self.removes(path, name != "shred"));
            }
            "mv" | "cp" | "install" | "ln" | "rsync" => {
                let mut targets = args.iter().skip_while(|arg| arg.text != "-t").skip(1);
                let Some(target) = targets.next().or(operands.last().copied()) else { return };
                self.writes(target);
                let sources = operands.iter().filter(|it| name == "mv" && it.text != target.text);
                sources.for_each(|source| self.removes(source, true));
            }
            "chmod" | "chown" | "chgrp" | "chattr" | "truncate" | "tee" | "touch" | "mkdir" => {
                operands.iter().for_each(|path| self.writes(path));
            }
            "sed" | "perl" if has("i", "in-place") => {
                operands.iter().skip(1).for_each(|path| self.writes(path));
            }
            "sort" | "curl" => {
                let mut outputs = args.iter().skip_while(|arg| arg.text != "-o").skip(1);
                outputs.next().into_iter().for_each(|path| self.writes(path));
            }
            _ => {}
        }
    }

    /// With `spares_target`, naming a link removes the link alone.
    fn removes(&mut self, word: &Word, spares_target: bool) {
        self.doubt();
        let everything = word.text.trim_end_matches('/').strip_suffix('*').filter(|_| word.is_glob);
        let folder = everything.map(|folder| folder.trim_end_matches('*'));
        let folder = folder.filter(|it| it.is_empty() || *it == "." || it.ends_with('/'));
        let word = &Word { text: folder.unwrap_or(&word.text).into(), ..word.clone() };
        let paths = self.paths(word);
        let is_own_link = |path: &std::path::PathBuf| {
            let place = path.parent().map(|folder| self.places.of(folder));
            path.is_symlink() && matches!(place, Some(Place::Root | Place::Inside))
        };
        if spares_target && !word.text.ends_with(['/', '.']) && paths.iter().all(is_own_link) {
            return;
        }
        if paths.iter().any(|path| matches!(self.places.of(path), Place::Root | Place::Stream)) {
            self.forbid("命令会删除整个工作区或设备文件。");
        }
        self.writes(word);
    }
}
