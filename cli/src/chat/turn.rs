//! One message, from sending it to its ending.

use std::io::{IsTerminal, stdout};
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::json;
use tokio::sync::mpsc;
use xclaw_agent::{Progress, Status};
use xclaw_app::Inbound;

use super::steps::Steps;
use super::{Outcome, Terminal};
use crate::signals::Signal;
use crate::{attachments, output};

impl Terminal {
    pub(super) async fn send(&mut self, message: String) -> Result<Outcome> {
        let (owner, files) = (self.owner.clone(), self.files.clone());
        let inbound =
            Inbound::with_files(owner, self.conversations.current(), message, None, files)?;
        if !inbound.is_command() {
            self.files.clear();
        }
        self.follow(inbound).await
    }

    pub(super) async fn follow(&mut self, mut inbound: Inbound) -> Result<Outcome> {
        let Self { app, options, signals, .. } = self;
        let confined = options.workspace.workspace.is_some();
        if confined {
            app.confine(&mut inbound);
        }
        let (sender, mut events) = mpsc::unbounded_channel();
        let json = options.whose.json;
        // What the model says between its steps is no part of the answer that a pipe waits for.
        let streamed = options.message.is_none() || stdout().is_terminal();
        let mut steps = Steps::new(streamed);
        let mut terminated = false;
        let progress = {
            let answering = app.chat(inbound.clone(), (!json).then_some(sender));
            tokio::pin!(answering);
            let mut stopping = false;
            loop {
                tokio::select! {
                    biased;
                    Some(event) = events.recv() => steps.show(&event)?,
                    progress = &mut answering => break progress?,
                    signal = signals.next() => {
                        terminated |= signal == Signal::Terminate;
                        match terminated && !confined {
                            true => app.shut_down(Duration::ZERO).await,
                            false => stopping = !app.cancel(&inbound).await?,
                        }
                    }
                    // A turn cannot be stopped until it is stored, so this may take several tries.
                    () = tokio::time::sleep(Duration::from_millis(10)), if stopping => {
                        stopping = !app.cancel(&inbound).await?;
                    }
                }
            }
        };
        while let Ok(event) = events.try_recv() {
            steps.show(&event)?;
        }
        steps.end_line()?;

        let Progress::Ended(ending) = progress else {
            match confined {
                true => eprintln!("The turn was cut off, and will not be taken up again."),
                false => eprintln!("The turn is saved and queued; `xclaw start` will finish it."),
            }
            return Ok(Outcome::Terminated);
        };
        if ending.failure().is_some() && !json {
            bail!("{}", output::inert(&ending.reply));
        }
        if json || !streamed {
            self.say(ending.status(), &ending.reply)?;
        }
        attachments::offer(&self.app, &self.options.whose, &ending.attachments).await?;
        Ok(if terminated { Outcome::Terminated } else { Outcome::Ended(ending.status()) })
    }

    pub(super) fn say(&self, status: Status, reply: &str) -> std::io::Result<()> {
        if !self.options.whose.json {
            return output::line(reply);
        }
        let chat_id = self.app.settings().web.chat_id(&self.owner);
        output::json(&json!({ "chat_id": chat_id, "status": status, "reply": reply }))
    }
}
