//! Makes a huge allocation a finding. libFuzzer sees one only under a sanitizer, or once it is written to.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

use icesift_error::MAX_DECODED_BYTES;

/// A page at the limit, with room for its levels.
const MAX_ALLOCATION: usize = MAX_DECODED_BYTES + (1 << 20);

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

// SAFETY: each call either fails, as an allocator may, or goes unchanged to the system's.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MAX_ALLOCATION { null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() > MAX_ALLOCATION { null_mut() } else { unsafe { System.alloc_zeroed(layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if size > MAX_ALLOCATION { null_mut() } else { unsafe { System.realloc(block, layout, size) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
