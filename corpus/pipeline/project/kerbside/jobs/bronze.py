"""Lands the gateway's daily files and the reference data as Parquet."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from .. import schemas
from ..common import get_spark, load_config, location


def read_charges(spark: SparkSession, path: str) -> DataFrame:
    raw = spark.read.schema(schemas.CHARGE).json(path)
    file_date = F.regexp_extract(F.input_file_name(), r"charges_(\d{4}-\d{2}-\d{2})\.jsonl", 1)
    return raw.select(
        F.col("chargeId").alias("charge_id"),
        F.col("chargerId").alias("charger_id"),
        F.col("status"),
        F.col("account.id").alias("account_id"),
        F.col("account.type").alias("account_type"),
        F.col("startedAt").alias("started_at"),
        F.col("endedAt").alias("ended_at"),
        F.col("meter.startWh").alias("meter_start_wh"),
        F.col("meter.stopWh").alias("meter_stop_wh"),
        F.col("idleMinutes").alias("idle_minutes"),
        F.col("sentAt").alias("sent_at"),
        F.to_date(file_date).alias("ingest_date"),
    )


def main() -> None:
    config = load_config()
    spark = get_spark("bronze", config)

    charges = read_charges(spark, location(config, "raw", "charges"))
    (
        charges.write.mode("overwrite")
        .partitionBy("ingest_date")
        .parquet(location(config, "bronze", "charges"))
    )

    for name, schema in [("chargers", schemas.CHARGER), ("tariffs", schemas.TARIFF)]:
        lookup = spark.read.csv(location(config, "raw", f"{name}.csv"), schema, header=True)
        lookup.write.mode("overwrite").parquet(location(config, "bronze", name))

    spark.stop()


if __name__ == "__main__":
    main()
