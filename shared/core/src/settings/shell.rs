//! Running commands.

use super::{Reader, SettingsError};

#[derive(Clone, Debug, Default)]
pub struct ShellSettings {
    /// Whether `xclaw start` offers `bash` to administrators.
    pub in_chat: bool,
    /// In strict mode, the only programs that run.
    pub only_programs: Option<Vec<String>>,
}

impl ShellSettings {
    pub(super) fn read(keys: &mut Reader) -> Result<Self, SettingsError> {
        let programs = keys.list("shell_programs")?.unwrap_or_default();
        let strict = keys.flag("shell_strict")?.unwrap_or(false);
        if !strict && !programs.is_empty() {
            keys.warn("`shell_programs` limits nothing until `shell_strict` is true".into());
        }
        Ok(Self {
            in_chat: keys.flag("bash_enabled")?.unwrap_or(false),
            only_programs: strict.then_some(programs),
        })
    }
}
