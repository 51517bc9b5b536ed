//! Seeded random numbers. They decide the order of a shuffled scan, which a later release must repeat, so they depend on
//! no library.

/// The SplitMix64 generator.
pub(crate) struct Random(u64);

impl Random {
    /// `purpose` tells apart the sequences that come from one seed.
    pub fn new(seed: u64, purpose: u64) -> Self {
        Self(Self(Self(seed).next() ^ purpose).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ bits >> 31
    }

    pub fn below(&mut self, end: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(end)) >> 64) as u64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last as u64 + 1) as usize));
    }
}
