"""Tables that ClickHouse, DuckDB and PyIceberg write, compared with a model of the rows that they were given."""
