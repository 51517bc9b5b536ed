//! No size that a file claims is believed before it is checked.

use arrow::datatypes::DataType;
use icesift_error::ErrorKind::{Corrupt, LimitExceeded};
use icesift_oracle::on_small_stack;
use parquet::basic::{CompressionCodec, Encoding, Repetition, Type as Physical};

use super::support::handmade::{Handmade, Page, group, ints, levels};
use super::support::thrift::{list, record, varint};
use super::support::{Opened, array, assert_fails};

const GIB: i32 = 1 << 30;

fn one() -> Page {
    Page::plain(1, ints(&[1]))
}

#[test]
fn a_page_past_the_limit_or_past_the_file_is_refused() {
    for size in [2, 3] {
        assert_fails(Handmade::required(Physical::INT32, [one().with(size, GIB + 1)]).read(), LimitExceeded, "1 GiB");
        assert_fails(Handmade::required(Physical::INT32, [one().with(size, -1)]).read(), Corrupt, "negative");
    }
    assert_fails(Handmade::required(Physical::INT32, [one().with(3, GIB)]).read(), Corrupt, "column c");
}

#[test]
fn a_few_bytes_do_not_decompress_to_a_gigabyte() {
    use CompressionCodec::*;
    for codec in [SNAPPY, GZIP, BROTLI, LZ4, LZ4_RAW, ZSTD] {
        let file = Handmade::required(Physical::INT32, [one().with(2, GIB)]).with_codec(codec);
        assert_fails(file.read(), Corrupt, "does not decompress");
    }
}

#[test]
fn a_dictionary_has_no_more_values_than_its_bytes_can_hold() {
    for (count, claimed_bytes) in [(2, 4), (i32::MAX, 4), (GIB / 4, GIB)] {
        let pages = [Page::dictionary(count, ints(&[1])).with(2, claimed_bytes), Page::codes(&[0])];
        assert_fails(Handmade::required(Physical::INT32, pages).read(), Corrupt, "more values than it has room for");
    }
}

#[test]
fn a_footer_is_no_longer_than_its_file_and_has_no_more_elements_than_bytes() {
    assert_fails(Opened::try_new(b"PAR1....\xff\xff\xff\x7fPAR1").map(drop), Corrupt, "more than the file has");
    let file = Handmade::required(Physical::INT32, [one()]);
    for id in [2, 4, 5, 7] {
        let footer = record().with(id, list(i32::MAX as u64, [record()]));
        assert_fails(Handmade { footer, ..file.clone() }.read(), Corrupt, "");
    }
}

#[test]
fn a_group_has_no_more_children_than_the_schema_has_elements() {
    let mut file = Handmade::required(Physical::INT32, [one()]);
    file.schema.insert(0, group("s", Repetition::REQUIRED).with(5, i32::MAX));
    assert_fails(file.read(), Corrupt, "");
}

#[test]
fn a_schema_may_be_100_levels_deep_and_one_far_deeper_is_refused() {
    let nested = |depth| {
        let mut file = Handmade::required(Physical::INT32, [one()]);
        file.schema.splice(..0, vec![group("s", Repetition::REQUIRED); depth]);
        file
    };
    on_small_stack(move || {
        assert_eq!(&nested(99).open().scan("true", &("s.".repeat(99) + "c")).unwrap(), &array("1", DataType::Int32));
        for depth in [201, 20_000] {
            assert_fails(nested(depth).read(), LimitExceeded, "100 levels");
        }
    });
}

#[test]
fn a_value_past_the_limit_of_a_page_is_refused_even_as_a_null() {
    let file = Handmade::new(Repetition::OPTIONAL, Physical::FIXED_LEN_BYTE_ARRAY, [Page::plain(1, levels(&[0]))]);
    assert_fails(file.with_type_length(i32::MAX).read().map(drop), LimitExceeded, "1 GiB");
}

#[test]
fn a_delta_page_has_no_more_lengths_than_its_header_has_values() {
    // The size of a block, its miniblocks, the number of values and the first of them.
    let lengths = |count| [128, 4, count, 0].map(varint).concat();
    let (one, many) = (lengths(1), lengths(1 << 40));
    let cases = [
        (Encoding::DELTA_LENGTH_BYTE_ARRAY, many.clone()),
        (Encoding::DELTA_BYTE_ARRAY, [&many[..], &one].concat()),
        (Encoding::DELTA_BYTE_ARRAY, [&one[..], &many].concat()),
    ];
    for (encoding, body) in cases {
        assert_fails(
            Handmade::required(Physical::BYTE_ARRAY, [Page::data(1, encoding, body)]).read(),
            Corrupt,
            "column c",
        );
    }
}
