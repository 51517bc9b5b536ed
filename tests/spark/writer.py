"""The steps that a table's history is made of."""

import json
from itertools import count, cycle

import pyarrow.parquet as pq
from generators import arrays
from generators.literals import spark_literal
from generators.rows import Rows
from generators.schemas import columns, kind
from generators.values import random_value, to_text

# Files of a few hundred rows still get several row groups, pages and dictionary overflows.
SMALL_PARTS = {
    "write.parquet.row-group-size-bytes": 8192,
    "write.parquet.row-group-check-min-record-count": 50,
    "write.parquet.row-group-check-max-record-count": 50,
    "write.parquet.page-row-limit": 16,
    "write.parquet.dict-size-bytes": 128,
    "write.parquet.bloom-filter-max-bytes": 128,
}


class Writer:
    def __init__(self, spark, rng, name, schema, version, uses_spark):
        self.spark, self.java, self.iceberg = spark, spark._jvm, spark._jvm.org.apache.iceberg
        self.rng, self.name, self.uses_spark = rng, f"lake.db.{name}", uses_spark
        self.location = f"{spark.conf.get('spark.sql.catalog.lake.warehouse')}/db/{name}"
        self.rows, self.numbers, self.page_versions = Rows(rng), count(), cycle(["v1", "v2"])
        properties = {key: str(value) for key, value in (SMALL_PARTS | {"format-version": version}).items()}
        self.table = self.iceberg.hadoop.HadoopTables(spark._jsc.hadoopConfiguration()).create(
            self.iceberg.SchemaParser.fromJson(json.dumps(schema)),
            self.iceberg.PartitionSpec.unpartitioned(),
            properties,
            self.location,
        )

    def schema(self):
        return json.loads(self.iceberg.SchemaParser.toJson(self.table.schema()))

    def version(self):
        return self.iceberg.TableUtil.formatVersion(self.table)

    def sql(self, statement):
        self.spark.sql(statement)
        self.table.refresh()

    def set(self, properties):
        update = self.table.updateProperties()
        for key, value in properties.items():
            update.set(key, str(value))
        update.commit()

    def vary_files(self, page_version):
        rng = self.rng
        properties = {
            "write.parquet.page-version": page_version,
            "write.parquet.compression-codec": rng.choice(["zstd", "snappy", "gzip", "lz4_raw", "uncompressed"]),
            "write.avro.compression-codec": rng.choice(["gzip", "zstd", "snappy", "uncompressed"]),
        }
        for column in columns(self.schema()):
            properties[f"write.parquet.bloom-filter-enabled.column.{column.name}"] = rng.random() < 0.4
            # Java can't rename a struct whose member has a mode.
            if "." not in column.name and column.name != "id":
                # Without bounds, only its partition can prune a file.
                modes = ["truncate(16)", "truncate(2)", "full"] * (1 if "key_" in column.name else 4)
                properties[f"write.metadata.metrics.column.{column.name}"] = rng.choice([*modes, "counts", "none"])
        self.set(properties)

    def append(self, branch="main"):
        schema = self.schema()
        self.vary_files(next(self.page_versions))
        rows = self.appended = [row for length in (240, 60, 6) for row in self.rows.run(schema, length)]
        if not self.uses_spark:
            self.java.Writes.append(self.table, branch, json.dumps(to_text(rows)))
            return
        source = f"{self.location}-rows-{next(self.numbers)}.parquet"
        pq.write_table(arrays.from_rows(rows, schema), source)
        conversions = {"variant": "parse_json({})", "unknown": "NULL"}
        values = [conversions.get(kind(field["type"]), "{}").format(field["name"]) for field in schema["fields"]]
        target = self.name if branch == "main" else f"{self.name}.branch_{branch}"
        self.sql(f"INSERT INTO {target} SELECT {', '.join(values)} FROM parquet.`{source}`")

    def some_rows(self):
        """A condition that holds for rows scattered over all files, and for a stretch longer than a page."""
        start = self.rng.choice(self.rows.values[1])
        return f"id % 23 = {self.rng.randrange(23)} OR id BETWEEN {start} AND {start + 40}"

    def delete(self, mode="merge-on-read", granularity="file"):
        self.set({"write.delete.mode": mode, "write.delete.granularity": granularity})
        self.sql(f"DELETE FROM {self.name} WHERE {self.some_rows()}")

    def update(self, mode="merge-on-read"):
        column = self.rng.choice([column for column in columns(self.schema()) if column.name.startswith("any_")])
        value = self.rows.noted(column.id, random_value(self.rng, column.type))
        self.set({"write.update.mode": mode})
        self.sql(f"UPDATE {self.name} SET {column.name} = {spark_literal(column.type, value)} WHERE {self.some_rows()}")

    def delete_equal(self, key_names, everywhere):
        """Deletes by the keys of some of the last rows appended, in all partitions or in those of some files."""
        schema = self.schema()
        keys = [column.id for column in columns(schema) if column.name in key_names]
        rows = json.dumps(to_text(self.rng.sample(self.appended, 30 if "id" in key_names else 2)))
        if everywhere:
            self.java.Writes.deleteEqualEverywhere(self.table, keys, rows)
        else:
            self.java.Writes.deleteEqualInSomePartitions(self.table, keys, rows)

    def compact(self):
        options = "map('rewrite-all', 'true', 'max-concurrent-file-group-rewrites', '1')"
        where = f"id < {len(self.rows.values[1]) // 2}"
        self.sql(f"CALL lake.system.rewrite_data_files('{self.name}', where => '{where}', options => {options})")

    def compact_deletes(self):
        # Spark fails on the partitions whose value is a UUID or bytes. The others are rewritten.
        options = "map('rewrite-all', 'true', 'partial-progress.enabled', 'true', 'partial-progress.max-commits', '1')"
        before = self.table.currentSnapshot().snapshotId()
        self.sql(f"CALL lake.system.rewrite_position_delete_files('{self.name}', {options})")
        # Deletion vectors need no rewriting.
        assert self.version() > 2 or self.table.currentSnapshot().snapshotId() != before, "no deletes were rewritten"

    def merge_manifests(self):
        self.java.Writes.mergeManifests(self.table)

    def partition_by(self, spec):
        update = self.table.updateSpec()
        for field in self.table.spec().fields():
            if field.transform().toString() != "void":
                update.removeField(field.name())
        for field_id, transform in spec:
            source = self.table.schema().findColumnName(field_id)
            parsed = self.iceberg.transforms.Transforms.fromString(transform)
            update.addField(f"part{next(self.numbers)}", self.iceberg.expressions.Expressions.transform(source, parsed))
        update.commit()
