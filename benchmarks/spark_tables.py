"""Has Spark write the TPC-H tables of tpch.py, into `tpch` in a folder.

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


def write(spark: SparkSession, scale: float) -> None:
    """TPC-H at this scale factor, with orders and lineitem by year."""
    with tempfile.TemporaryDirectory() as scratch:
        generator = str(Path(sys.executable).with_name("tpchgen-cli"))
        subprocess.run([generator, "parquet", "-s", str(scale), f"--output-dir={scratch}"], check=True)
        for name in TPCH:
            by = f"PARTITIONED BY ({TPCH_PARTITIONS[name]})" if name in TPCH_PARTITIONS else ""
            spark.read.parquet(f"{scratch}/{name}.parquet").createOrReplaceTempView("source")
            spark.sql(f"CREATE OR REPLACE TABLE lake.tpch.{name} USING iceberg {by} AS SELECT * FROM source")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--scale", type=float, default=1)
    arguments = parser.parse_args()
    arguments.dir.mkdir(parents=True, exist_ok=True)
    write(start(arguments.dir.resolve()), arguments.scale)
