"""The steps from the gateway's messages to one priced row for each charge."""

from itertools import chain

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

MONEY = "decimal(12,2)"


def standardise(df: DataFrame) -> DataFrame:
    return (
        df.withColumn("charger_id", F.upper(F.trim("charger_id")))
        .withColumn("status", F.lower(F.trim("status")))
        .fillna({"idle_minutes": 0})
    )


def deduplicate(df: DataFrame) -> DataFrame:
    messages = Window.partitionBy("charge_id").orderBy(F.col("sent_at").desc())
    return (
        df.withColumn("position", F.row_number().over(messages))
        .filter(F.col("position") == 1)
        .drop("position")
    )


def drop_unfinished(df: DataFrame) -> DataFrame:
    return df.filter(F.col("ended_at").isNotNull())


def drop_engineer_visits(df: DataFrame) -> DataFrame:
    return df.filter(~F.col("account_type").eqNullSafe("engineer"))


def add_usage(df: DataFrame) -> DataFrame:
    seconds = F.unix_timestamp("ended_at") - F.unix_timestamp("started_at")
    return df.withColumns(
        {
            "energy_wh": F.col("meter_stop_wh") - F.col("meter_start_wh"),
            "plugged_minutes": F.ceil(seconds / 60),
        }
    )


def drop_false_starts(df: DataFrame, min_energy_wh: int) -> DataFrame:
    too_small = (F.col("status") == "completed") & (F.col("energy_wh") < min_energy_wh)
    return df.filter(~too_small)


def add_site(df: DataFrame, chargers: DataFrame) -> DataFrame:
    sites = chargers.select("charger_id", "site_id", "timezone")
    return df.join(F.broadcast(sites), "charger_id")


def add_local_time(df: DataFrame) -> DataFrame:
    local = F.from_utc_timestamp("started_at", F.col("timezone"))
    return df.withColumn("started_local", local).withColumn("charge_date", F.to_date(local))


def add_tariff(df: DataFrame, tariffs: DataFrame) -> DataFrame:
    tariffs = tariffs.withColumnRenamed("site_id", "tariff_site_id")
    applies = [
        F.col("site_id") == F.col("tariff_site_id"),
        F.col("charge_date") >= F.col("valid_from"),
        F.col("charge_date") < F.col("valid_to"),
    ]
    priced = df.join(F.broadcast(tariffs), applies, "left")
    return priced.drop("tariff_site_id", "valid_from", "valid_to")


def add_amount(df: DataFrame, billing: dict) -> DataFrame:
    rates = F.create_map(*map(F.lit, chain(*billing["exchange_rates"].items())))
    discount = F.when(F.col("account_type") == "member", billing["member_discount"]).otherwise(0)
    amount = F.col("energy_wh") / 1000 * F.col("price_per_kwh") * (1 - discount)
    return df.withColumn("amount_eur", (amount * rates[F.col("currency")]).cast(MONEY))


def add_idle_fee(df: DataFrame, billing: dict) -> DataFrame:
    minutes = F.greatest(F.col("idle_minutes") - billing["idle_grace_minutes"], F.lit(0))
    return df.withColumn("idle_fee_eur", (minutes * billing["idle_fee_eur_per_minute"]).cast(MONEY))
