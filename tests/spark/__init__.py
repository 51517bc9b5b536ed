"""The comparison with Spark and Iceberg's Java library."""
