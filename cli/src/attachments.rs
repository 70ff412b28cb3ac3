//! Files that come with a message or a result.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use xclaw_app::App;
use xclaw_core::OwnerId;
use xclaw_core::limits::UPLOAD_BYTES;
use xclaw_core::repo::files::Attachment;

use crate::args::Whose;

/// Writes them into the folder given with `--save`, or says that they are there to be had.
pub(crate) async fn offer(app: &App, whose: &Whose, attachments: &[Attachment]) -> Result<()> {
    let Some(folder) = &whose.save else {
        if !attachments.is_empty() && !whose.json {
            let names: Vec<_> = attachments.iter().map(|file| file.name.as_str()).collect();
            eprintln!("Attached: {}. Add --save FOLDER to keep them.", names.join(", "));
        }
        return Ok(());
    };
    for file in attachments {
        let content = app.file(&whose.owner(app.settings())?, &file.id).await?;
        let content = content.with_context(|| format!("{} is no longer stored", file.name))?;
        let path = folder.join(&file.name);
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(&path, content))
            .with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Saved {}", path.display());
    }
    Ok(())
}

/// Copies a local file into the owner's space.
pub(crate) async fn upload(app: &App, owner: &OwnerId, path: &Path) -> Result<Attachment> {
    let copy = async {
        let mut content = Vec::new();
        // One byte more than the limit is enough to be refused for it.
        let mut file = File::open(xclaw_files::local::named(path)?)?.take(UPLOAD_BYTES as u64 + 1);
        file.read_to_end(&mut content)?;
        let (kept, entry) = app.upload(owner, &path.to_string_lossy(), content.into()).await?;
        anyhow::Ok(entry.attachment(kept.as_str()))
    };
    copy.await.with_context(|| format!("cannot attach {}", path.display()))
}
