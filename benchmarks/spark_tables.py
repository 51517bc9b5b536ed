"""Has Spark write tables into a folder: `logs` for race.py, `changed` for changes.py, and `tpch` for tpch.py.

Needs tests/spark/requirements.txt, a JDK 17, and Maven, which fetches Iceberg's runtime. The tables keep Java's
defaults: zstd, pages of at most 20,000 rows, a page index, and no bloom filters.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

RUNTIME, VERSION = "iceberg-spark-runtime-4.1_2.13", "1.12.0"
TPCH = ("region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem")
TPCH_PARTITIONS = {"orders": "years(o_orderdate)", "lineitem": "years(l_shipdate)"}
LOG_DAYS, LINES_A_DAY = 30, 200_000


def start(root: Path) -> SparkSession:
    jar = root / f"{RUNTIME}-{VERSION}.jar"
    if not jar.exists():
        artifact = f"-Dartifact=org.apache.iceberg:{RUNTIME}:{VERSION}"
        subprocess.run(["mvn", "-B", "-q", "dependency:copy", artifact, f"-DoutputDirectory={root}"], check=True)
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.extraClassPath": str(jar),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "6g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": str(root),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": tempfile.mkdtemp(),
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def tpch(spark: SparkSession, scale: float) -> None:
    """TPC-H at this scale factor, with orders and lineitem by year."""
    with tempfile.TemporaryDirectory() as scratch:
        generator = str(Path(sys.executable).with_name("tpchgen-cli"))
        subprocess.run([generator, "parquet", "-s", str(scale), f"--output-dir={scratch}"], check=True)
        for name in TPCH:
            by = f"PARTITIONED BY ({TPCH_PARTITIONS[name]})" if name in TPCH_PARTITIONS else ""
            spark.read.parquet(f"{scratch}/{name}.parquet").createOrReplaceTempView("source")
            spark.sql(f"CREATE OR REPLACE TABLE lake.tpch.{name} USING iceberg {by} AS SELECT * FROM source")


def logs(spark: SparkSession, scale: float) -> None:
    """Log lines in time order, with a commit for each day. The other columns are hashes, so no bound prunes them."""

    def draw(salt: int, below: int) -> str:
        return f"pmod(xxhash64(id, {salt}), {below})"

    spark.sql("DROP TABLE IF EXISTS lake.logs PURGE")
    spark.sql("""
        CREATE TABLE lake.logs (
            ts timestamp_ntz, trace_id string, user_id bigint, service string, level string, status int,
            latency_ms double, message string, tags array<string>, attributes map<string, string>
        ) USING iceberg PARTITIONED BY (days(ts))""")
    for day in range(round(LOG_DAYS * scale)):
        spark.sql(f"""
            INSERT INTO lake.logs SELECT
                timestamp_ntz'2024-01-01' + make_dt_interval(0, 0, 0, id * 86400 / {LINES_A_DAY}),
                md5(string(id DIV 4)),
                {draw(1, 1_000_000)},
                concat('service-', int(sqrt({draw(2, 1600)}))),
                CASE WHEN {draw(3, 1000)} = 0 THEN 'ERROR' WHEN {draw(3, 1000)} < 50 THEN 'WARN' ELSE 'INFO' END,
                element_at(array(200, 200, 200, 200, 201, 204, 304, 400, 404, 500), int({draw(4, 10)}) + 1),
                round(-40 * ln(({draw(5, 100_000_000)} + 1) / 1e8), 3),
                concat(element_at(array('GET /items/', 'POST /cart/', 'GET /search?q='), int({draw(6, 3)}) + 1),
                       {draw(7, 100_000)}, ' from 10.', {draw(8, 256)}, '.', {draw(9, 256)},
                       CASE WHEN {draw(10, 200_000)} = 0 THEN ' deadlock detected' ELSE ' completed' END),
                slice(array(concat('team-', {draw(11, 20)}), concat('flag-', {draw(12, 500)})), 1, int({draw(13, 3)})),
                map('region', concat('region-', {draw(14, 12)}), 'tenant', concat('tenant-', {draw(15, 5000)}))
            FROM range({day * LINES_A_DAY}, {(day + 1) * LINES_A_DAY}, 1, 1)""")


def changed(spark: SparkSession, _: float) -> None:
    """A copy of `logs`, and then a merge-on-read delete and a copy-on-write update, each of one day's server errors."""
    spark.sql("""
        CREATE OR REPLACE TABLE lake.changed USING iceberg PARTITIONED BY (days(ts))
        TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS SELECT * FROM lake.logs""")
    errors = "status = 500 AND ts >= timestamp_ntz'2024-01-0{0}' AND ts < timestamp_ntz'2024-01-0{1}'".format
    spark.sql(f"DELETE FROM lake.changed WHERE {errors(1, 2)}")
    spark.sql(f"UPDATE lake.changed SET status = 503 WHERE {errors(2, 3)}")


BUILDERS = {"logs": logs, "changed": changed, "tpch": tpch}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("names", nargs="*", default=list(BUILDERS))
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    arguments.dir.mkdir(parents=True, exist_ok=True)
    session = start(arguments.dir.resolve())
    for table_name in arguments.names:
        BUILDERS[table_name](session, arguments.scale)
