//! Runs the core off R's thread, which alone may touch R and so relays progress and interrupts.

use std::ffi::{c_int, c_void};
use std::time::Instant;

use combiseq_compute::{Interrupted, Monitor, job};
use extendr_api::prelude::*;

use crate::convert::{Failure, Reply, field};

const QUIET_SECONDS: f64 = 1.0;

unsafe extern "C" {
    fn R_CheckUserInterrupt();
    fn R_ToplevelExec(body: extern "C" fn(*mut c_void), data: *mut c_void) -> c_int;
}

fn user_interrupted() -> bool {
    extern "C" fn check(_: *mut c_void) {
        // SAFETY: this is R's thread, and the jump that an interrupt makes crosses only this
        // frame, which has nothing to drop.
        unsafe { R_CheckUserInterrupt() }
    }
    // SAFETY: this is R's thread, and `check` ignores its argument.
    unsafe { R_ToplevelExec(check, std::ptr::null_mut()) == 0 }
}

/// Runs `work` as `control`, from `job_control()` in R, says.
pub fn run<T: Send, E: Send + Into<Failure>>(
    control: &List,
    work: impl FnOnce(&Monitor) -> std::result::Result<T, E> + Send,
) -> Reply<T> {
    let threads: usize = field(control, "threads")?;
    let progress = field::<Robj>(control, "progress")?.as_function();
    let start = Instant::now();
    let mut interrupted = false;
    let watch = |monitor: &Monitor| {
        let (done, total) = monitor.progress();
        let seconds = start.elapsed().as_secs_f64();
        interrupted = interrupted || user_interrupted();
        if let Some(report) = &progress
            && !interrupted
            && seconds >= QUIET_SECONDS
            && done < total
        {
            // An interrupt that arrives while R draws the bar ends that call.
            let state = pairlist!(done as f64, total as f64, seconds);
            interrupted = report.call(state).is_err();
        }
        if interrupted {
            monitor.cancel();
        }
    };
    let result = job::run(threads, work, watch)
        .map_err(|error| Failure::new("threads", format!("Cannot start threads: {error}.")))?;
    if interrupted {
        return Err(Interrupted.into());
    }
    result.map_err(Into::into)
}
