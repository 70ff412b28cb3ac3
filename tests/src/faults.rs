//! A store that fails on demand, in each of the ways that a real one can.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use xclaw_core::ports::{
    BlobError, BlobKey, Blobs, Change, Item, Key, Page, Ports, Query, Store, StoreError, Write,
};

/// What becomes of one write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It goes through.
    None,
    /// It is refused with `Busy`.
    Busy,
    /// It never arrives, and the caller gets `Unanswered`.
    LostRequest,
    /// It is applied, and the caller gets `Unanswered`.
    LostResponse,
    /// The caller gets `Unanswered`, and it arrives only just ahead of the next write, or at
    /// [`FaultyStore::land`].
    LateLanding,
    /// The process dies before it is sent: this and every later call fails with `Failed`.
    DeathBefore,
    /// The same, once it is applied.
    DeathAfter,
}

/// How many calls were made, failed ones included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Calls {
    pub gets: usize,
    pub queries: usize,
    pub writes: usize,
    /// The size of the values that gets and queries returned.
    pub bytes_read: usize,
    /// The size of the values that writes carried.
    pub bytes_written: usize,
}

pub struct FaultyStore {
    inner: Arc<dyn Store>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    write_faults: VecDeque<Fault>,
    read_errors: VecDeque<StoreError>,
    late: Vec<Vec<Write>>,
    dead: bool,
    calls: Calls,
}

impl FaultyStore {
    pub fn new(inner: Arc<dyn Store>) -> Arc<Self> {
        Arc::new(Self { inner, state: Mutex::default() })
    }

    /// `ports` with a faulty store in front of its own. The blobs die with it.
    pub fn wrap(ports: &Ports) -> (Ports, Arc<Self>) {
        let store = Self::new(ports.store.clone());
        let blobs = Arc::new(MortalBlobs { inner: ports.blobs.clone(), store: store.clone() });
        (Ports { store: store.clone(), blobs, ..ports.clone() }, store)
    }

    /// Gives the coming writes one fault each, after those already planned.
    pub fn fail_writes(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state.lock().unwrap().write_faults.extend(faults);
    }

    /// Gives `fault` to the `nth` write from now, counting from 1, in place of any earlier plan.
    pub fn fail_write(&self, nth: usize, fault: Fault) {
        let faults = std::iter::repeat_n(Fault::None, nth - 1).chain([fault]);
        self.state.lock().unwrap().write_faults = faults.collect();
    }

    /// Gives the coming gets and queries one error each.
    pub fn fail_reads(&self, errors: impl IntoIterator<Item = StoreError>) {
        self.state.lock().unwrap().read_errors.extend(errors);
    }

    /// Kills the process now.
    pub fn die(&self) {
        self.state.lock().unwrap().dead = true;
    }

    pub fn is_dead(&self) -> bool {
        self.state.lock().unwrap().dead
    }

    pub fn calls(&self) -> Calls {
        self.state.lock().unwrap().calls
    }

    /// Lets late writes arrive. Nobody hears whether their expectations still held.
    pub async fn land(&self) {
        let late = std::mem::take(&mut self.state.lock().unwrap().late);
        for writes in late {
            let outcome = self.inner.write(&writes).await;
            assert!(matches!(outcome, Ok(()) | Err(StoreError::Conflict)), "{outcome:?}");
        }
    }

    fn start_read(&self, count: impl FnOnce(&mut Calls)) -> Result<(), StoreError> {
        let mut state = self.state.lock().unwrap();
        count(&mut state.calls);
        if state.dead { Err(died()) } else { state.read_errors.pop_front().map_or(Ok(()), Err) }
    }

    fn count_read(&self, items: &[Item]) {
        let bytes: usize = items.iter().map(|item| item.value.len()).sum();
        self.state.lock().unwrap().calls.bytes_read += bytes;
    }

    fn start_write(&self, writes: &[Write]) -> Result<Fault, StoreError> {
        let mut state = self.state.lock().unwrap();
        state.calls.writes += 1;
        for write in writes {
            if let Change::Put { value, .. } = &write.change {
                state.calls.bytes_written += value.len();
            }
        }
        if state.dead {
            return Err(died());
        }
        let fault = state.write_faults.pop_front().unwrap_or(Fault::None);
        state.dead = matches!(fault, Fault::DeathBefore | Fault::DeathAfter);
        Ok(fault)
    }
}

#[async_trait]
impl Store for FaultyStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, StoreError> {
        self.start_read(|calls| calls.gets += 1)?;
        self.inner.get(key).await.inspect(|item| self.count_read(item.as_slice()))
    }

    async fn query(&self, query: &Query) -> Result<Page, StoreError> {
        self.start_read(|calls| calls.queries += 1)?;
        self.inner.query(query).await.inspect(|page| self.count_read(&page.items))
    }

    async fn write(&self, writes: &[Write]) -> Result<(), StoreError> {
        let fault = self.start_write(writes)?;
        self.land().await;
        let unanswered = StoreError::Unanswered("injected".into());
        match fault {
            Fault::None => self.inner.write(writes).await,
            Fault::Busy => Err(StoreError::Busy("injected".into())),
            Fault::LostRequest => Err(unanswered),
            Fault::LostResponse => {
                let _ = self.inner.write(writes).await;
                Err(unanswered)
            }
            Fault::LateLanding => {
                self.state.lock().unwrap().late.push(writes.to_vec());
                Err(unanswered)
            }
            Fault::DeathBefore => Err(died()),
            Fault::DeathAfter => {
                let _ = self.inner.write(writes).await;
                Err(died())
            }
        }
    }
}

/// A dead process cannot tidy up: it would delete the blobs of a write that had landed.
struct MortalBlobs {
    inner: Arc<dyn Blobs>,
    store: Arc<FaultyStore>,
}

impl MortalBlobs {
    fn alive(&self) -> Result<&dyn Blobs, BlobError> {
        if self.store.is_dead() { Err(BlobError(died().to_string())) } else { Ok(&*self.inner) }
    }
}

#[async_trait]
impl Blobs for MortalBlobs {
    async fn put(&self, key: &BlobKey, content: Bytes) -> Result<(), BlobError> {
        self.alive()?.put(key, content).await
    }

    async fn get(&self, key: &BlobKey) -> Result<Option<Bytes>, BlobError> {
        self.alive()?.get(key).await
    }

    async fn delete(&self, key: &BlobKey) -> Result<(), BlobError> {
        self.alive()?.delete(key).await
    }

    async fn list(&self, folder: &BlobKey) -> Result<Vec<BlobKey>, BlobError> {
        self.alive()?.list(folder).await
    }
}

fn died() -> StoreError {
    StoreError::Failed("the process has died".into())
}
