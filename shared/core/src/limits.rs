//! Size limits that more than one crate enforces.

/// One chat message.
pub const MESSAGE_BYTES: usize = 256 * 1024;
/// One JSON request body.
pub const BODY_BYTES: usize = 1024 * 1024;
/// One file that a person sends.
pub const UPLOAD_BYTES: usize = 20 * 1024 * 1024;
/// Arrays and objects inside each other in a JSON request body.
pub const JSON_DEPTH: usize = 64;
/// One reply from an outside service.
pub const REPLY_BYTES: usize = 10 * 1024 * 1024;
/// The part of one tool result that the model is shown at once.
pub const TOOL_RESULT_CHARS: usize = 16_000;
/// A chat id, a conversation name or a title.
pub const NAME_CHARS: usize = 256;
