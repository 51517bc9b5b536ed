//! A compact map from deleted keys to sequence numbers.
//!
//! The keys lie end to end, and the hash table holds only their numbers. They are added newest first, so those of one
//! sequence number lie together, and that need not be stored for each.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use icesift_error::{Result, error};

#[derive(Default)]
pub(super) struct KeyTable {
    keys: Keys,
    numbers: HashTable<u32>,
    hasher: RandomState,
    /// Each sequence number, after the number of its first key.
    sequence_numbers: Vec<(u32, i64)>,
}

#[derive(Default)]
struct Keys {
    bytes: Vec<u8>,
    count: usize,
    /// Where each key starts, and where the last ends. Empty as long as all are of one length.
    offsets: Vec<usize>,
    common_len: usize,
}

impl KeyTable {
    /// No later call may have a higher sequence number.
    pub fn insert(&mut self, key: &[u8], sequence_number: i64) -> Result<()> {
        let Self { keys, numbers, hasher, sequence_numbers } = self;
        let hash_of = |number: &u32| hasher.hash_one(keys.get(*number));
        let Entry::Vacant(slot) = numbers.entry(hasher.hash_one(key), |number| keys.get(*number) == key, hash_of)
        else {
            return Ok(());
        };
        let too_many = |_| error!(LimitExceeded, "equality deletes have more than {} keys in one partition", u32::MAX);
        let number = u32::try_from(keys.count).map_err(too_many)?;
        slot.insert(number);
        keys.push(key);
        if sequence_numbers.last().is_none_or(|(_, last)| *last != sequence_number) {
            sequence_numbers.push((number, sequence_number));
        }
        Ok(())
    }

    /// The highest sequence number that deleted the key.
    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<i64> {
        let number = self.numbers.find(self.hasher.hash_one(key), |number| self.keys.get(*number) == key)?;
        Some(self.sequence_numbers[self.sequence_numbers.partition_point(|(first, _)| first <= number) - 1].1)
    }

    pub fn shrink_to_fit(&mut self) {
        self.keys.bytes.shrink_to_fit();
        self.keys.offsets.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        let (Keys { bytes, offsets, .. }, sequence_numbers) = (&self.keys, &self.sequence_numbers[..]);
        bytes.capacity() + size_of_val(&offsets[..]) + self.numbers.allocation_size() + size_of_val(sequence_numbers)
    }
}

impl Keys {
    #[inline]
    fn get(&self, number: u32) -> &[u8] {
        match self.offsets.get(number as usize..number as usize + 2) {
            Some(&[start, end]) => &self.bytes[start..end],
            _ => &self.bytes[number as usize * self.common_len..][..self.common_len],
        }
    }

    fn push(&mut self, key: &[u8]) {
        if self.count == 0 {
            self.common_len = key.len();
        }
        if self.offsets.is_empty() && key.len() != self.common_len {
            self.offsets = (0..=self.count).map(|number| number * self.common_len).collect();
        }
        self.bytes.extend_from_slice(key);
        self.count += 1;
        if !self.offsets.is_empty() {
            self.offsets.push(self.bytes.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_keeps_its_first_sequence_number_when_lengths_begin_to_differ() {
        let mut table = KeyTable::default();
        for (key, sequence_number) in [("ab", 9), ("cd", 9), ("ab", 7), ("ef", 7), ("", 5), ("ghi", 5), ("cd", 2)] {
            table.insert(key.as_bytes(), sequence_number).unwrap();
        }
        let found = ["ab", "cd", "ef", "", "ghi", "gh", "bc"].map(|key| table.get(key.as_bytes()));
        assert_eq!(found, [Some(9), Some(9), Some(7), Some(5), Some(5), None, None]);
    }

    #[test]
    fn a_long_with_its_null_flag_takes_about_twenty_bytes() {
        let mut table = KeyTable::default();
        for count in 1..=40_000_usize {
            table.insert(&(count as u128).to_le_bytes()[..9], 1).unwrap();
            if count % 1000 == 0 {
                table.shrink_to_fit();
                assert!(table.bytes() <= 21 * count, "{} bytes for {count} keys", table.bytes());
            }
        }
    }
}
