//! Parquet's bounds and counts, in the table's types, and only as far as they can be trusted.

use arrow::datatypes::DataType;
use icesift_expr::{Scalar, Value};
use icesift_faults::footers;
use icesift_format::{ColumnOrigin, FileColumn, Promotion, Summary};
use parquet::basic::{ColumnOrder, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;

use crate::RowGroup;
use crate::pages::plain::sign_extended;

/// What a chunk's or a page's statistics say.
#[derive(Default)]
pub(super) struct RawStatistics<'a> {
    pub rows: usize,
    pub bounds: [Option<&'a [u8]>; 2],
    pub nulls: Option<u64>,
    pub nans: Option<u64>,
    /// How many values have each definition level. Empty if that was not recorded.
    pub levels: &'a [i64],
}

/// Reads the statistics of one column chunk.
pub(super) struct StatisticsDecoder<'a> {
    pub leaf: usize,
    pub chunk: &'a ColumnChunkMetaData,
    pub stored: DataType,
    pub promotion: Promotion,
    /// Inside a list, these are its slots.
    rows: usize,
    order: ColumnOrder,
    writer: &'a str,
}

impl<'a> StatisticsDecoder<'a> {
    pub fn new(group: &'a RowGroup, column: &FileColumn) -> Option<Self> {
        let ColumnOrigin::Stored(stored, _) = &column.origin else { return None };
        let promotion = Promotion::between(stored, column.field.data_type())?;
        let (file, leaf) = (group.file.footer.contents.metadata.file_metadata(), stored.leaves.start);
        let order = file.column_orders().and_then(|orders| orders.get(leaf).copied()).unwrap_or(ColumnOrder::UNDEFINED);
        let writer = file.created_by().unwrap_or_default();
        let chunk = group.metadata().column(leaf);
        let rows = if stored.repetition == 0 { group.rows() } else { chunk.num_values() as usize };
        Some(Self { leaf, chunk, stored: stored.data_type().clone(), promotion, rows, order, writer })
    }

    pub fn chunk_summary(&self) -> Summary {
        let rows = self.rows;
        let Some(statistics) = self.chunk.statistics() else {
            return self.summary(RawStatistics { rows, ..RawStatistics::default() });
        };
        let is_usable =
            !footers::bounds_ordered_as_signed(!statistics.is_min_max_deprecated(), self.is_signed_number())
                && !footers::bounds_in_category_order(self.writer, self.chunk.dictionary_page_offset().is_some());
        self.summary(RawStatistics {
            rows,
            bounds: [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|bound| bound.filter(|_| is_usable)),
            nulls: statistics.null_count_opt(),
            nans: statistics.nan_count_opt(),
            levels: self.chunk.definition_level_histogram().map_or(&[], |histogram| histogram.values()),
        })
    }

    pub fn summary(&self, recorded: RawStatistics<'_>) -> Summary {
        let RawStatistics { rows, bounds, nulls, nans, levels } = match footers::statistics_miscounted(self.writer) {
            true => RawStatistics { rows: recorded.rows, ..RawStatistics::default() },
            false => recorded,
        };
        let nulls = nulls.filter(|nulls| !footers::null_count_contradicted(*nulls, levels));
        let [lower, upper] = bounds.map(|bound| self.bound(bound?)).map(|bound| bound.unwrap_or(Scalar::Null));
        let is_optional = self.chunk.column_descr().max_def_level() > 0;
        // A bound, even one that can't be used, contradicts a claim that all rows are null.
        let has_bound = !lower.is_null() || bounds.iter().flatten().any(|bound| !bound.is_empty());
        let has_values = !is_optional || nulls != Some(rows as u64) || has_bound;
        let has_nan_bound = [&lower, &upper].iter().any(|bound| bound.value().is_some_and(Value::is_nan));
        Summary {
            may_be_null: (is_optional && nulls != Some(0)) || self.promotion == Promotion::FromNull,
            may_be_nan: has_values && (nans != Some(0) || has_nan_bound),
            has_values,
            lower,
            upper,
        }
    }

    fn is_signed_number(&self) -> bool {
        use Physical::*;
        matches!(self.chunk.column_type(), BOOLEAN | INT32 | INT64 | FLOAT | DOUBLE)
            && !self.stored.is_unsigned_integer()
    }

    fn bound(&self, bytes: &[u8]) -> Option<Scalar> {
        let has_order = self.order != ColumnOrder::UNDEFINED;
        if self.order == ColumnOrder::UNKNOWN || footers::bounds_ordered_as_signed(has_order, self.is_signed_number()) {
            return None;
        }
        let int = match (self.chunk.column_type(), &self.stored) {
            (Physical::BOOLEAN, _) => i128::from(*bytes.first()? != 0),
            (Physical::INT32, unsigned) if unsigned.is_unsigned_integer() => {
                u32::from_le_bytes(bytes.try_into().ok()?).into()
            }
            (Physical::INT64, DataType::UInt64) => u64::from_le_bytes(bytes.try_into().ok()?).into(),
            (Physical::INT32, _) => i32::from_le_bytes(bytes.try_into().ok()?).into(),
            (Physical::INT64, _) => i64::from_le_bytes(bytes.try_into().ok()?).into(),
            (Physical::FLOAT, _) => return Some(Scalar::Float(f32::from_le_bytes(bytes.try_into().ok()?).into())),
            (Physical::DOUBLE, _) => return Some(Scalar::Float(f64::from_le_bytes(bytes.try_into().ok()?))),
            (Physical::INT96, _) => return None,
            (_, DataType::Decimal128(..)) if self.has_sound_decimal(bytes) => {
                i128::from_be_bytes(sign_extended(bytes)?)
            }
            (_, DataType::Decimal256(..)) if self.has_sound_decimal(bytes) && self.promotion == Promotion::Relabel => {
                return Some(Scalar::wide_decimal(arrow::datatypes::i256::from_be_bytes(sign_extended(bytes)?)));
            }
            (_, DataType::Utf8 | DataType::Binary | DataType::FixedSizeBinary(_)) => {
                return (self.promotion != Promotion::FromNull).then(|| Scalar::Bytes(bytes.into()));
            }
            _ => return None,
        };
        self.promotion.apply_to_bound(int)
    }

    /// A decimal cut short is another number.
    fn has_sound_decimal(&self, bytes: &[u8]) -> bool {
        let is_whole = self.chunk.column_descr().type_length() as usize == bytes.len();
        is_whole && !footers::decimals_ordered_as_bytes(self.writer)
    }
}
