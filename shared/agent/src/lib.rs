//! The agent loop, its context and journal, and the tool registry.
//!
//! [`Engine`] is the way in. It takes a conversation's lease and hands the turn to a driver, which
//! does what a pure state machine decides and journals each outcome before going on.

pub mod activity;
mod allowance;
mod context;
pub mod conversations;
mod cost;
mod engine;
mod errand;
mod event;
mod fence;
mod figures;
mod machine;
mod notices;
mod persona;
mod plan;
mod sub_agent;
mod tool;
mod turn;

pub use engine::{ContextSize, Engine, Parts, Progress, TurnError, TurnView, Watch};
pub use errand::{Agency, Answer, Crew, Errand, Reserve, Unfinished};
pub use event::{Event, StepState};
pub use figures::mask_unchecked;
pub use persona::Persona;
pub use plan::{Plan, planning};
pub use sub_agent::sub_agent;
pub use tool::{
    Approver, AutoApprove, Catalog, Decision, Description, Effect, Initiator, Offer, Output,
    Question, Registry, Risk, Ruling, Runner, Skill, Tool, ToolContext, ToolError, ToolOutcome,
    Toolbox,
};
pub use turn::{Ending, Failure, Input, Job, Status, TurnId, TurnRequest};
