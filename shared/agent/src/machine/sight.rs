//! What a turn makes of the images that came with its message.

use serde::{Deserialize, Serialize};
use xclaw_core::repo::usage::Usage;
use xclaw_llm::{Image, Message};

use crate::{fence, notices};

/// The outcome of looking at a message's images. It refers to them, and holds none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sight {
    /// For the model to see for itself.
    pub images: Vec<Image>,
    /// What the vision model saw in its place.
    pub description: String,
    /// Why some went unseen. The model and the sender are both told.
    pub faults: Vec<String>,
    pub usage: Usage,
}

impl Sight {
    /// After the model has refused a request with images.
    pub(super) fn go_blind(&mut self) {
        if !std::mem::take(&mut self.images).is_empty() {
            self.faults.push(notices::CANNOT_SEE.into());
        }
    }

    /// They follow the user's message.
    pub(super) fn messages(&self) -> Vec<Message> {
        let mut messages = Vec::new();
        if !self.images.is_empty() {
            messages.push(Message::Images { images: self.images.clone() });
        }
        if !self.description.is_empty() {
            let text = format!("{}\n{}", notices::DESCRIBED, fence::around(&self.description));
            messages.push(Message::User { text });
        }
        if !self.faults.is_empty() {
            let text = format!("{}\n{}", notices::UNSEEN, self.faults.join("\n"));
            messages.push(Message::User { text });
        }
        messages
    }
}
