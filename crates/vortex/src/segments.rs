//! Fetches flat arrays, and keeps those that the current window may come back to.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use foldhash::HashMap;
use icesift_error::{MAX_DECODED_BYTES, Result, ensure};
use icesift_expr::{Selection, bits};
use icesift_storage::Source;
use vortex_array::ArrayRef as Encoded;
use vortex_array::dtype::DType;
use vortex_array::serde::SerializedArray;
use vortex_buffer::ByteBuffer;

use crate::file::VortexFile;
use crate::layout::Segment;
use crate::session::SESSION;
use crate::to_arrow::{Decoder, mask};
use crate::{Footer, corrupt};

/// No window is longer, so an array that ends this far before another starts is done with.
const LOOK_BACK_ROWS: usize = 64 << 10;

/// The arrays that one thread has open, by their place in the file.
pub(crate) struct OpenArrays {
    pub file: Arc<VortexFile>,
    /// With what has been fetched ahead.
    pub source: RefCell<Source>,
    open: RefCell<HashMap<*const Segment, (usize, Rc<OpenArray>)>>,
}

pub(crate) struct OpenArray {
    pub encoded: Encoded,
    /// The last window that was decoded whole, which the projection is likely to want after the filter.
    decoded: RefCell<Option<(Range<usize>, ArrayRef)>>,
    weight: OnceCell<Result<usize>>,
}

impl OpenArrays {
    pub fn new(file: Arc<VortexFile>, source: Source) -> Self {
        Self { file, source: source.into(), open: RefCell::default() }
    }

    /// `serves` are the rows of the file that the array is needed for.
    pub fn get(&self, segment: &Segment, dtype: &DType, serves: &Range<usize>) -> Result<Rc<OpenArray>> {
        let mut open = self.open.borrow_mut();
        if let Some((_, array)) = open.get(&(segment as *const _)) {
            return Ok(array.clone());
        }
        open.retain(|_, (end, _)| *end + LOOK_BACK_ROWS > serves.start);
        let encoded = read(&self.file.footer, &self.source.borrow(), segment, dtype)?;
        let array = Rc::new(OpenArray { encoded, decoded: RefCell::default(), weight: OnceCell::new() });
        self.file.count_decoded(segment);
        open.insert(segment, (serves.end, array.clone()));
        Ok(array)
    }
}

impl OpenArray {
    /// About the bytes that all its rows decode to.
    pub fn weight(&self) -> Result<usize> {
        self.weight.get_or_init(|| Decoder::new().weight(self.encoded.clone())).clone()
    }

    /// The selected rows, still compressed.
    pub fn select(&self, rows: &Selection) -> Result<Encoded> {
        let window = self.encoded.slice(rows.window()).map_err(corrupt)?;
        if rows.is_all() { Ok(window) } else { window.filter(mask(rows.mask())).map_err(corrupt) }
    }

    /// What `decode` makes of the selected rows. It must always be the same function.
    pub fn read(&self, rows: &Selection, decode: impl FnOnce(Encoded) -> Result<ArrayRef>) -> Result<ArrayRef> {
        let window = rows.window();
        if let Some((held, array)) = &*self.decoded.borrow()
            && held.start <= window.start
            && window.end <= held.end
        {
            return rows.apply(array.slice(window.start - held.start, window.len()));
        }
        let array = decode(self.select(rows)?)?;
        if rows.is_all() {
            self.decoded.replace(Some((window, array.clone())));
        }
        Ok(array)
    }
}

/// Runs a cheap test that can't fail, for a bit for each selected row. Picking many rows out of a compressed array
/// costs more than testing all of it.
pub(crate) fn test_cheaply(
    rows: &Selection,
    test: impl FnOnce(&Selection) -> Result<BooleanBuffer>,
) -> Result<BooleanBuffer> {
    const SPARSE: usize = 32;

    if rows.is_all() || rows.count() * SPARSE < rows.window().len() {
        return test(rows);
    }
    Ok(bits::pack(&test(&Selection::all(rows.window()))?, rows.mask()))
}

/// Parses an array's tree of encodings, and decodes nothing yet.
pub(crate) fn read(footer: &Footer, source: &Source, segment: &Segment, dtype: &DType) -> Result<Encoded> {
    let len = segment.bytes.end - segment.bytes.start;
    ensure!(len <= MAX_DECODED_BYTES as u64, LimitExceeded, "a segment is past the limit of 1 GiB");
    let serialized = SerializedArray::try_from(ByteBuffer::from(source.read(segment.bytes.clone())?));
    serialized.and_then(|array| array.decode(dtype, segment.rows, &footer.encodings, &SESSION)).map_err(corrupt)
}
