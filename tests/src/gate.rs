//! A way to hold a stand-in's answer until the test has done something else.

use tokio::sync::watch;

/// Starts closed, and stays open once opened. Clones are the same gate.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Debug, Default)]
struct State {
    open: bool,
    arrivals: usize,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.0.send_modify(|state| state.open = true);
    }

    /// Returns once something has come to the gate.
    pub async fn reached(&self) {
        self.reached_by(1).await;
    }

    /// Returns once the gate has been come to `count` times.
    pub async fn reached_by(&self, count: usize) {
        self.0.subscribe().wait_for(|state| state.arrivals >= count).await.unwrap();
    }

    /// The stand-in's side: comes to the gate, and returns once it is open.
    pub async fn pass(&self) {
        self.0.send_modify(|state| state.arrivals += 1);
        self.0.subscribe().wait_for(|state| state.open).await.unwrap();
    }
}
