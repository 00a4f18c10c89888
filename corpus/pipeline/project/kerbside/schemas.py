"""The layouts of the raw files."""

from pyspark.sql import types as T

ACCOUNT = T.StructType(
    [
        T.StructField("id", T.StringType()),
        T.StructField("type", T.StringType()),
    ]
)

METER = T.StructType(
    [
        T.StructField("startWh", T.LongType()),
        T.StructField("stopWh", T.LongType()),
    ]
)

CHARGE = T.StructType(
    [
        T.StructField("chargeId", T.StringType()),
        T.StructField("chargerId", T.StringType()),
        T.StructField("status", T.StringType()),
        T.StructField("account", ACCOUNT),
        T.StructField("startedAt", T.TimestampType()),
        T.StructField("endedAt", T.TimestampType()),
        T.StructField("meter", METER),
        T.StructField("idleMinutes", T.IntegerType()),
        T.StructField("sentAt", T.TimestampType()),
    ]
)

CHARGER = T.StructType(
    [
        T.StructField("charger_id", T.StringType()),
        T.StructField("site_id", T.StringType()),
        T.StructField("site_name", T.StringType()),
        T.StructField("country", T.StringType()),
        T.StructField("timezone", T.StringType()),
        T.StructField("max_kw", T.IntegerType()),
    ]
)

TARIFF = T.StructType(
    [
        T.StructField("site_id", T.StringType()),
        T.StructField("valid_from", T.DateType()),
        T.StructField("valid_to", T.DateType()),
        T.StructField("currency", T.StringType()),
        T.StructField("price_per_kwh", T.DecimalType(8, 2)),
    ]
)
