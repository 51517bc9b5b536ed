//! Turns the byte ranges that a reader wants into the requests that get them soonest.

use std::ops::{Range, RangeInclusive};

/// A request costs about as much as a megabyte, so a gap is fetched along if it is no longer than what it joins,
/// within these bounds. Single pages that lie far apart thus stay apart, and arrive side by side.
const GAP_BYTES: RangeInclusive<u64> = 256 << 10..=1 << 20;
/// One connection is slower than the network, so more than this is split over several.
pub(crate) const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// Sorted and disjoint, with near ones joined.
pub(crate) fn coalesced(ranges: impl IntoIterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let joined = (kept.end - kept.start) + (next.end - next.start);
        let is_near = next.start.saturating_sub(kept.end) <= joined.clamp(*GAP_BYTES.start(), *GAP_BYTES.end());
        if is_near {
            kept.end = kept.end.max(next.end);
        }
        is_near
    });
    ranges
}

/// In parts of about equal size, which is at most `max_len`.
pub(crate) fn split(range: Range<u64>, max_len: u64) -> impl Iterator<Item = Range<u64>> {
    let len = range.end - range.start;
    let step = len.div_ceil(len.div_ceil(max_len).max(1)).max(1);
    range.clone().step_by(step as usize).map(move |start| start..range.end.min(start + step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_ranges_are_joined_and_far_ones_are_not() {
        let far = 40 + GAP_BYTES.start() + 1;
        assert_eq!(coalesced([far..far + 1, 30..40, 0..35, 5..6, 9..9]), [0..40, far..far + 1]);
    }

    #[test]
    fn longer_ranges_are_joined_across_longer_gaps() {
        let requests = |len: u64, gap: u64| coalesced([0..len << 10, (len + gap) << 10..(2 * len + gap) << 10]).len();
        assert_eq!([requests(300, 600), requests(300, 601), requests(5000, 1024), requests(5000, 1025)], [1, 2, 1, 2]);
    }

    #[test]
    fn a_long_range_is_split_evenly() {
        assert_eq!(Vec::from_iter(split(1..18, 8)), [1..7, 7..13, 13..18]);
    }
}
