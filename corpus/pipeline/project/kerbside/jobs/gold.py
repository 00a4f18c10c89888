"""Builds the table behind the operations dashboard: one row for each site and day."""

from pathlib import Path

from ..common import get_spark, load_config, location

QUERY = Path(__file__).resolve().parents[1] / "sql" / "site_daily.sql"


def main() -> None:
    config = load_config()
    report = config["report"]
    spark = get_spark("gold", config)

    spark.read.parquet(location(config, "silver", "charges")).createOrReplaceTempView("charges")
    spark.read.parquet(location(config, "bronze", "chargers")).createOrReplaceTempView("chargers")

    query = QUERY.read_text(encoding="utf-8").format(
        start_date=report["start_date"],
        end_date=report["end_date"],
        open_hours=report["open_hours"],
        countries=", ".join(f"'{country}'" for country in report["countries"]),
        grace_minutes=config["billing"]["idle_grace_minutes"],
    )
    site_daily = spark.sql(query)
    (
        site_daily.write.mode("overwrite")
        .option("path", location(config, "gold", report["table"]))
        .saveAsTable(report["table"])
    )

    spark.stop()


if __name__ == "__main__":
    main()
