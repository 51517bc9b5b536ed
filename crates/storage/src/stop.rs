//! Lets a thread be told to stop waiting.

use std::cell::RefCell;
use std::rc::Rc;

thread_local! {
    static SHOULD_STOP: RefCell<Option<Rc<dyn Fn() -> bool>>> = const { RefCell::new(None) };
}

/// Runs `work`, in which any wait for the network fails soon after `should_stop`, or an outer one, says so.
pub fn unless_stopped<T>(should_stop: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
    let outer = SHOULD_STOP.with_borrow(Clone::clone);
    let asks_outer = outer.clone();
    SHOULD_STOP.set(Some(Rc::new(move || should_stop() || asks_outer.as_ref().is_some_and(|asks| asks()))));
    let result = work();
    SHOULD_STOP.set(outer);
    result
}

/// Whether the thread has been told to stop waiting, by way of [`unless_stopped`].
pub fn is_stopped() -> bool {
    SHOULD_STOP.with_borrow(Clone::clone).is_some_and(|asks| asks())
}
