//! Random types, arrays, writer settings and selections.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{MutableBuffer, NullBuffer, OffsetBuffer};
use arrow::compute::{cast, take};
use arrow::datatypes::DataType::{self, *};
use arrow::datatypes::TimeUnit::{Microsecond, Millisecond, Nanosecond};
use arrow::datatypes::{Field, FieldRef, Fields, Schema};
use fastrand::Rng;
use icesift_expr::Selection;
use parquet::arrow::ArrowSchemaConverter;
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::file::properties::{EnabledStatistics, WriterPropertiesBuilder, WriterVersion};

use super::paged;

pub fn flat_types() -> Vec<DataType> {
    let numbers = [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];
    let decimals = [Decimal128(9, 2), Decimal128(18, 0), Decimal128(21, 3), Decimal128(38, 10), Decimal256(50, 5)];
    let times = [Date32, Time32(Millisecond), Time64(Microsecond), Time64(Nanosecond)];
    let instants =
        [Timestamp(Millisecond, None), Timestamp(Microsecond, Some("UTC".into())), Timestamp(Nanosecond, None)];
    let others = [Null, Boolean, Utf8, Binary, FixedSizeBinary(3), FixedSizeBinary(16)];
    [&numbers[..], &decimals, &times, &instants, &others].concat()
}

pub fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

pub fn field(random: &mut Rng, name: &str, data_type: DataType) -> FieldRef {
    let is_optional = data_type == Null || random.u8(..3) > 0;
    Arc::new(Field::new(name, data_type, is_optional))
}

/// Nested exactly `depth` levels down its first child.
pub fn data_type(random: &mut Rng, depth: u8) -> DataType {
    let Some(below) = depth.checked_sub(1) else { return pick(random, &flat_types()) };
    let child = |random: &mut Rng, name, depth| {
        let data_type = data_type(random, depth);
        field(random, name, data_type)
    };
    match random.u8(..4) {
        0 => List(child(random, "element", below)),
        1 => {
            let pair = Fields::from([Arc::new(Field::new("key", Utf8, false)), child(random, "value", below)]);
            Map(Arc::new(Field::new("key_value", Struct(pair), false)), false)
        }
        _ => Struct(
            Vec::from_iter([child(random, "a", below), child(random, "b", 0)].into_iter().take(random.usize(1..3)))
                .into(),
        ),
    }
}

pub fn batch(random: &mut Rng, fields: Vec<FieldRef>, rows: usize) -> RecordBatch {
    let columns = fields.iter().map(|field| array(random, field, rows)).collect();
    RecordBatch::try_new(Arc::new(Schema::new(fields)), columns).unwrap()
}

fn array(random: &mut Rng, field: &Field, rows: usize) -> ArrayRef {
    let percent = pick(random, &[0, 2, 50, 98, 100]);
    let nulls =
        field.is_nullable().then(|| NullBuffer::from(in_runs(random, rows, |random| random.u8(..100) >= percent)));
    let mut repeated = |child: &Field| {
        let offsets = OffsetBuffer::from_lengths((0..rows).map(|_| random.usize(..4)));
        (array(random, child, offsets[rows] as usize), offsets)
    };
    match field.data_type() {
        Null => Arc::new(NullArray::new(rows)),
        List(element) => {
            let (values, offsets) = repeated(element);
            Arc::new(ListArray::new(element.clone(), offsets, values, nulls))
        }
        Map(entry, _) => {
            let (entries, offsets) = repeated(entry);
            Arc::new(MapArray::new(entry.clone(), offsets, entries.as_struct().clone(), nulls, false))
        }
        Struct(members) => {
            let columns = members.iter().map(|member| array(random, member, rows)).collect();
            Arc::new(StructArray::new(members.clone(), columns, nulls))
        }
        flat => {
            let distinct = pick(random, &[1, 2, 7, 32, 33, rows + 1]);
            let indices = in_runs(random, rows, |random| random.u32(..distinct as u32));
            take(&values(random, flat, distinct), &UInt32Array::new(indices.into(), nulls), None).unwrap()
        }
    }
}

/// Runs of one value, long and short, so that the hybrid encoding has both kinds.
fn in_runs<T: Clone>(random: &mut Rng, len: usize, value: impl Fn(&mut Rng) -> T) -> Vec<T> {
    let (mut values, one_in) = (Vec::new(), pick(random, &[1, 10, 1000]));
    while values.len() < len {
        let run = if random.u32(..one_in) == 0 { random.usize(1..100) } else { 1 };
        values.resize(len.min(values.len() + run), value(random));
    }
    values
}

/// Floats have any bits at all, NaN's among them.
fn values(random: &mut Rng, data_type: &DataType, len: usize) -> ArrayRef {
    match data_type {
        Boolean => Arc::new(BooleanArray::from_iter((0..len).map(|_| random.bool()))),
        Utf8 | Binary => {
            let (letter, longest) = (pick(random, &["a", "é"]), pick(random, &[1, 8, 140]));
            let text = |_| format!("{}{}", letter.repeat(random.usize(..longest)), pick(random, &["", "b", "cd"]));
            cast(&StringArray::from_iter_values((0..len).map(text)), data_type).unwrap()
        }
        Decimal128(digits, scale) | Decimal256(digits, scale) => {
            let (digits, limit) = (38.min(*digits), 10_i128.pow(38.min(*digits).into()));
            let values =
                Decimal128Array::from_iter_values((0..len).map(|_| random.i128(1 - limit..limit) >> random.u8(..9)));
            cast(&values.with_data_type(Decimal128(digits, *scale)), data_type).unwrap()
        }
        Date32 | Time32(_) => {
            cast(&Int32Array::from_iter_values((0..len).map(|_| random.i32(0..2_000_000))), data_type).unwrap()
        }
        Time64(_) => cast(&Int64Array::from_iter_values((0..len).map(|_| random.i64(0..1 << 36))), data_type).unwrap(),
        Timestamp(..) => {
            cast(&Int64Array::from_iter_values((0..len).map(|_| random.i64(-1 << 45..1 << 45))), data_type).unwrap()
        }
        _ => {
            let mut bytes = MutableBuffer::from_len_zeroed(16 * len);
            random.fill(&mut bytes);
            make_array(ArrayData::builder(data_type.clone()).len(len).add_buffer(bytes.into()).build().unwrap())
        }
    }
}

/// Every codec, page version, index and encoding, with pages of any size and dictionaries that may overflow.
pub fn properties(random: &mut Rng, batch: &RecordBatch) -> WriterPropertiesBuilder {
    use Compression::*;
    let codecs =
        [UNCOMPRESSED, SNAPPY, LZ4, LZ4_RAW, ZSTD(<_>::default()), GZIP(<_>::default()), BROTLI(<_>::default())];
    let (codec, rows) = (pick(random, &codecs), batch.num_rows());
    let statistics =
        [EnabledStatistics::None, EnabledStatistics::Chunk, EnabledStatistics::Page, EnabledStatistics::Page];
    // Setting up these codecs for each of many pages would take most of the tests' time.
    let most_pages = if matches!(codec, GZIP(_) | BROTLI(_) | ZSTD(_)) { 3 } else { 60 };
    let mut properties = paged(rows / pick(random, &[1, 3, 10, 60]).min(most_pages) + 1)
        .set_max_row_group_row_count(Some(rows / random.usize(1..3) + 1))
        .set_writer_version(pick(random, &[WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]))
        .set_compression(codec)
        .set_dictionary_page_size_limit(pick(random, &[8, 100, 1 << 20, 1 << 20]))
        .set_statistics_enabled(pick(random, &statistics))
        .set_statistics_truncate_length(pick(random, &[None, Some(1)]))
        .set_column_index_truncate_length(pick(random, &[None, Some(1)]))
        .set_write_page_header_statistics(random.bool())
        .set_bloom_filter_max_ndv(1000)
        .set_bloom_filter_enabled(random.bool());
    for column in ArrowSchemaConverter::new().convert(&batch.schema()).unwrap().columns() {
        let rarer: &[_] = match column.physical_type() {
            Physical::BOOLEAN => &[Encoding::RLE],
            Physical::INT32 | Physical::INT64 => &[Encoding::DELTA_BINARY_PACKED, Encoding::BYTE_STREAM_SPLIT],
            Physical::BYTE_ARRAY => &[Encoding::DELTA_BYTE_ARRAY, Encoding::DELTA_LENGTH_BYTE_ARRAY],
            _ => &[Encoding::BYTE_STREAM_SPLIT],
        };
        let encoding = if random.u8(..4) == 0 { pick(random, rarer) } else { Encoding::PLAIN };
        properties = properties
            .set_column_encoding(column.path().clone(), encoding)
            .set_column_dictionary_enabled(column.path().clone(), random.u8(..3) > 0);
    }
    properties
}

/// Windows through these rows, with gaps and now and then a step back. Each is empty, sparse, dense or full.
pub fn selections(random: &mut Rng, rows: usize) -> Vec<Selection> {
    let mut edges = Vec::from_iter((0..random.usize(..5)).map(|_| random.usize(..=rows)).chain([0, rows]));
    edges.sort_unstable();
    let mut windows: Vec<Range<usize>> = edges.array_windows().map(|&[start, end]| start..end).collect();
    windows.retain(|_| random.u8(..8) > 0);
    windows.extend(random.bool().then(|| random.usize(..=rows)..rows));
    let select = |window: Range<usize>| {
        let (percent, skipped) = (pick(random, &[0, 3, 3, 50, 50, 97, 100, 100]), random.usize(..9));
        let mask = arrow::buffer::BooleanBuffer::from(in_runs(random, skipped + window.len(), |random| {
            random.u8(..100) < percent
        }));
        // A mask that was cut from a larger one doesn't start on a byte.
        Selection::new(window.start, mask.slice(skipped, window.len()))
    };
    windows.into_iter().map(select).collect()
}
