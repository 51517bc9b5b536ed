//! A sign of life on standard error: a spinner, which becomes a bar once there are files to count.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use icesift::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// A command that ends sooner draws nothing.
const DELAY: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);

/// Dropping it wipes it off the terminal.
pub struct Indicator {
    /// `None` ends the drawing.
    updates: Sender<Option<Progress>>,
    drawer: Option<JoinHandle<()>>,
}

impl Indicator {
    /// `None` unless standard error is a terminal.
    pub fn start() -> Option<Self> {
        let bar = Some(ProgressBar::no_length()).filter(|bar| !bar.is_hidden())?;
        let (updates, receiver) = mpsc::channel();
        let drawer = thread::Builder::new().spawn(move || draw(&bar, &receiver)).ok()?;
        Some(Self { updates, drawer: Some(drawer) })
    }

    pub fn follow(&self, progress: Progress) {
        let _ = self.updates.send(Some(progress));
    }
}

impl Drop for Indicator {
    fn drop(&mut self) {
        let _ = self.updates.send(None);
        self.drawer.take().map(JoinHandle::join);
    }
}

fn draw(bar: &ProgressBar, updates: &Receiver<Option<Progress>>) {
    let style = |template| ProgressStyle::with_template(template).expect("the template is valid");
    bar.set_style(style("{spinner} {elapsed}"));
    let (start, mut followed) = (Instant::now(), None);
    loop {
        match updates.recv_timeout(FRAME) {
            Ok(Some(progress)) => {
                bar.set_style(style("{spinner} {elapsed} {wide_bar} {human_pos} of {human_len} files"));
                followed = Some(progress);
            }
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return bar.finish_and_clear(),
            Err(RecvTimeoutError::Timeout) if start.elapsed() < DELAY => {}
            Err(RecvTimeoutError::Timeout) => bar.update(|state| {
                if let Some(progress) = &followed {
                    state.set_pos(progress.files_done());
                    state.set_len(progress.files_planned());
                }
            }),
        }
    }
}
