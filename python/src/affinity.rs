//! Keeps the pool's threads from sharing one core.
//!
//! In a virtual machine, Linux often wakes a thread on the core that woke it, although another is idle, and moves it
//! only after a small frame has ended. So the first thread, which starts each frame, runs on the core that the caller
//! leaves free, and the others run on any other core.

use kawara::rayon::ThreadPool;
use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

pub struct Affinity {
    threads: Vec<Pid>,
    allowed: CpuSet,
    caller_core: Option<usize>,
}

impl Affinity {
    /// `None` if there is only one thread or one core.
    pub fn of(pool: &ThreadPool) -> Option<Self> {
        let allowed = sched_getaffinity(None).ok()?;
        (pool.current_num_threads() > 1 && allowed.count() > 1).then(|| Self {
            threads: pool.broadcast(|_| gettid()),
            allowed,
            caller_core: None,
        })
    }

    pub fn follow_caller(&mut self) {
        let core = sched_getcpu();
        if self.caller_core.replace(core) == Some(core) || core >= CpuSet::MAX_CPU {
            return;
        }
        let (mut here, mut elsewhere) = (CpuSet::new(), self.allowed);
        here.set(core);
        elsewhere.unset(core);
        for (index, &thread) in self.threads.iter().enumerate() {
            // If the system refuses, only speed is lost.
            _ = sched_setaffinity(Some(thread), if index == 0 { &here } else { &elsewhere });
        }
    }
}
