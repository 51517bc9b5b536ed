//! Small uncompressed Parquet files of one column each, in every encoding that a column can have.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, RecordBatch};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field};
use fastrand::Rng;
use icesift_oracle::Table;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};

const ROWS: usize = 90;

pub fn parquet_files() -> impl Iterator<Item = Vec<u8>> {
    let mut random = Rng::with_seed(0);
    let mut columns = Table::random(&mut random, ROWS).batch().columns().to_vec();
    let lists: Vec<_> = [&columns[1], &columns[columns.len() - 1]].map(in_lists).into();
    columns.extend(lists);
    (0..6 * columns.len()).map(move |index| write(&mut random, columns[index % columns.len()].clone()))
}

fn in_lists(values: &ArrayRef) -> ArrayRef {
    let element = Arc::new(Field::new("element", values.data_type().clone(), true));
    let offsets = OffsetBuffer::from_lengths((0..ROWS).map(|row| row % 3));
    Arc::new(ListArray::new(element, offsets, values.clone(), None))
}

fn write(random: &mut Rng, mut column: ArrayRef) -> Vec<u8> {
    let is_required = random.u8(..4) == 0 && *column.data_type() != DataType::Null;
    if is_required {
        column = arrow::compute::filter(&column, &arrow::compute::is_not_null(&column).unwrap()).unwrap();
    }
    let has_indexes = random.u8(..3) == 0;
    let properties = WriterProperties::builder()
        .set_created_by(String::new())
        // Without a dictionary, version 2 means the delta encodings.
        .set_writer_version(if random.bool() { WriterVersion::PARQUET_1_0 } else { WriterVersion::PARQUET_2_0 })
        .set_dictionary_enabled(random.u8(..3) > 0)
        .set_dictionary_page_size_limit(if random.u8(..4) == 0 { 16 } else { 1024 })
        .set_write_batch_size(10)
        .set_data_page_row_count_limit(random.usize(30..ROWS))
        .set_bloom_filter_enabled(has_indexes)
        .set_statistics_enabled(if has_indexes { EnabledStatistics::Page } else { EnabledStatistics::None })
        .set_offset_index_disabled(!has_indexes);
    let options = ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
    let batch = RecordBatch::try_from_iter_with_nullable([("c", column, !is_required)]).unwrap();
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}
