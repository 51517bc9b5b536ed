//! What a scan has to say although it can go on.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// A writer with a fault has it in every file, and nobody reads a thousand reports of it.
const MAX_WARNINGS: usize = 10;

/// Something amiss that did not stop the work, such as counts that disagree or a file that was skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(String);

/// Backs [`warning!`](crate::warning). Not a method, which would be public through the `icesift` crate.
#[cold]
pub fn new_warning(message: fmt::Arguments<'_>) -> Warning {
    Warning(message.to_string())
}

/// Builds a [`Warning`]: `warning!("{path} was skipped")`.
#[macro_export]
macro_rules! warning {
    ($($message:tt)+) => {
        $crate::new_warning(format_args!($($message)+))
    };
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Is told of each warning, on the thread that met it.
pub type WarningListener = Arc<dyn Fn(&Warning) + Send + Sync>;

/// The distinct warnings of one run of a scan. Clones share them.
#[derive(Clone, Default)]
pub struct Warnings {
    met: Arc<Mutex<Vec<Warning>>>,
    listener: Option<WarningListener>,
}

impl Warnings {
    pub fn new(listener: Option<WarningListener>) -> Self {
        Self { met: Arc::default(), listener }
    }

    pub fn add(&self, warning: Warning) {
        let mut met = self.met.lock().unwrap_or_else(PoisonError::into_inner);
        let warning = match met.len() {
            _ if met.contains(&warning) => return,
            ..MAX_WARNINGS => warning,
            MAX_WARNINGS => warning!("there are more warnings than these {MAX_WARNINGS}"),
            _ => return,
        };
        met.push(warning.clone());
        drop(met);
        if let Some(listener) = &self.listener {
            listener(&warning);
        }
    }

    pub fn to_vec(&self) -> Vec<Warning> {
        self.met.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
