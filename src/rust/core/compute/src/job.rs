//! Runs a job on its own threads while the caller's thread watches it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

const WATCH_EVERY: Duration = Duration::from_millis(100);

/// The caller asked the job to stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("The run was interrupted.")]
pub struct Interrupted;

/// What a job and its caller share: progress goes out, and a request to stop comes in.
#[derive(Debug, Default)]
pub struct Monitor {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Monitor {
    /// Announces `steps` more steps of work, at most.
    pub fn expect(&self, steps: u64) {
        self.total.fetch_add(steps, Relaxed);
    }

    /// Records finished steps.
    pub fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// Jobs call this several times a second, and pass the error up.
    pub fn check(&self) -> Result<(), Interrupted> {
        if self.cancelled.load(Relaxed) {
            Err(Interrupted)
        } else {
            Ok(())
        }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The steps done, and the steps expected.
    pub fn progress(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }
}

/// Runs `job` on `threads` threads (0: all that the process may use), and calls `watch` on this
/// thread ten times a second until the job ends.
///
/// Each call builds its own pool, because rayon's global one hangs in a forked child.
pub fn run<T: Send>(
    threads: usize,
    job: impl FnOnce(&Monitor) -> T + Send,
    mut watch: impl FnMut(&Monitor),
) -> Result<T, ThreadPoolBuildError> {
    let monitor = &Monitor::default();
    let mut result = None;
    let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
    pool.in_place_scope(|scope| {
        // The sender is dropped when the job ends, also by a panic, which the scope then resumes.
        let (running, ended) = mpsc::channel::<()>();
        scope.spawn(|_| {
            let _running = running;
            result = Some(job(monitor));
        });
        while ended.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
            watch(monitor);
        }
    });
    Ok(result.expect("the scope waits for the job"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_gets_the_threads_asked_for() {
        assert_eq!(run(3, |_| rayon::current_num_threads(), |_| ()).unwrap(), 3);
    }

    #[test]
    fn the_watcher_sees_progress_and_can_stop_the_job() {
        let job = |monitor: &Monitor| -> Result<(), Interrupted> {
            monitor.expect(10);
            monitor.advance(4);
            loop {
                monitor.check()?;
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        let watch = |monitor: &Monitor| {
            if monitor.progress() == (4, 10) {
                monitor.cancel();
            }
        };
        assert_eq!(run(1, job, watch).unwrap(), Err(Interrupted));
    }
}
