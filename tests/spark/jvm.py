"""One local Spark, which also hosts Iceberg's library and the classes in java/."""

import os

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "3g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    "spark.sql.pyspark.jvmStacktrace.enabled": "true",
    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.lake.type": "hadoop",
    # Tables also change behind Spark's back.
    "spark.sql.catalog.lake.cache-enabled": "false",
    # It would keep equality deletes in their keys' old types, which match nothing after a promotion.
    "spark.sql.iceberg.executor-cache.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.hadoop.fs.file.impl": "PlainFileSystem",
    # Each query runs once on a few rows, so compiling and tuning it would cost more than it saves.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.iceberg.locality.enabled": "false",
}


def start_spark(folder):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    places = {
        "spark.driver.extraClassPath": os.environ["ICEBERG_CLASSPATH"],
        "spark.sql.catalog.lake.warehouse": str(folder),
        "spark.sql.warehouse.dir": str(folder),
    }
    return SparkSession.builder.master("local[1]").config(map=SETTINGS | places).getOrCreate()
