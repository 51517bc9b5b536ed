//! Looks codes up in a dictionary.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, StringArray, UInt32Array, new_null_array};
use arrow::buffer::{Buffer, OffsetBuffer, ScalarBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType;
use icesift_error::{Result, ensure};

/// Short strings are copied as one block of this size, which is far quicker than copying their exact length.
const BLOCK: usize = 32;

pub(crate) struct Dictionary {
    values: ArrayRef,
    /// For strings and binaries.
    bytes: Option<ByteValues>,
}

struct ByteValues {
    offsets: OffsetBuffer<i32>,
    /// With a block of padding.
    data: Vec<u8>,
    longest: usize,
}

impl Dictionary {
    pub fn new(values: ArrayRef) -> Self {
        let parts = match values.data_type() {
            DataType::Utf8 => Some((values.as_string::<i32>().offsets(), values.as_string::<i32>().value_data())),
            DataType::Binary => Some((values.as_binary::<i32>().offsets(), values.as_binary::<i32>().value_data())),
            _ => None,
        };
        let bytes = parts.filter(|_| values.null_count() == 0).map(|(offsets, data)| ByteValues {
            offsets: offsets.clone(),
            data: [data, &[0; BLOCK]].concat(),
            longest: offsets.lengths().max().unwrap_or(0),
        });
        Self { values, bytes }
    }

    pub fn longest(&self) -> usize {
        self.bytes.as_ref().map_or(0, |bytes| bytes.longest)
    }

    /// The bytes of the strings that these codes stand for.
    pub fn total_len(&self, codes: &UInt32Array) -> usize {
        self.bytes.as_ref().map_or(0, |bytes| codes.iter().flatten().map(|code| bytes.span(code).1).sum())
    }

    pub fn gather(&self, codes: &UInt32Array) -> Result<ArrayRef> {
        if codes.null_count() == codes.len() {
            return Ok(new_null_array(self.values.data_type(), codes.len()));
        }
        let Some(bytes) = &self.bytes else { return Ok(take(&self.values, codes, None)?) };
        let (offsets, data) = match codes.nulls() {
            None => bytes.concatenate(codes.values().iter().map(|code| bytes.span(*code)))?,
            Some(nulls) => {
                let span = |(row, code): (usize, &u32)| if nulls.is_valid(row) { bytes.span(*code) } else { (0, 0) };
                bytes.concatenate(codes.values().iter().enumerate().map(span))?
            }
        };
        let nulls = codes.nulls().cloned();
        #[allow(unsafe_code)]
        // SAFETY: the offsets rise from zero to the data's length, there is one more of them than there are codes,
        // and between each two lies a whole value of an array of the same type.
        Ok(unsafe {
            let offsets = OffsetBuffer::new_unchecked(offsets);
            match self.values.data_type() {
                DataType::Utf8 => Arc::new(StringArray::new_unchecked(offsets, data, nulls)),
                _ => Arc::new(BinaryArray::new_unchecked(offsets, data, nulls)),
            }
        })
    }
}

impl ByteValues {
    /// A value's start and length.
    #[inline]
    fn span(&self, code: u32) -> (usize, usize) {
        let ends = &self.offsets[code as usize..][..2];
        (ends[0] as usize, (ends[1] - ends[0]) as usize)
    }

    fn concatenate(
        &self,
        spans: impl ExactSizeIterator<Item = (usize, usize)> + Clone,
    ) -> Result<(ScalarBuffer<i32>, Buffer)> {
        let mut total = 0;
        let mut offsets = Vec::with_capacity(spans.len() + 1);
        offsets.push(0);
        offsets.extend(spans.clone().map(|(_, len)| {
            total += len;
            total as i32
        }));
        ensure!(total <= i32::MAX as usize, LimitExceeded, "one batch of a column has more than 2 GiB of strings");
        let mut data = Vec::with_capacity(total + BLOCK);
        for (start, len) in spans {
            let end = data.len() + len;
            if len <= BLOCK {
                data.extend_from_slice(&self.data[start..start + BLOCK]);
                data.truncate(end);
            } else {
                data.extend_from_slice(&self.data[start..start + len]);
            }
        }
        Ok((offsets.into(), data.into()))
    }
}
