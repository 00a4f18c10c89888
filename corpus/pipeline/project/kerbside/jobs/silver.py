"""Cleans and prices the charges."""

from .. import transforms
from ..common import get_spark, load_config, location


def main() -> None:
    config = load_config()
    spark = get_spark("silver", config)

    messages = spark.read.parquet(location(config, "bronze", "charges"))
    chargers = spark.read.parquet(location(config, "bronze", "chargers"))
    tariffs = spark.read.parquet(location(config, "bronze", "tariffs"))

    charges = (
        messages.transform(transforms.standardise)
        .transform(transforms.deduplicate)
        .transform(transforms.drop_unfinished)
        .transform(transforms.drop_engineer_visits)
        .transform(transforms.add_usage)
        .transform(transforms.drop_false_starts, config["cleaning"]["min_energy_wh"])
        .transform(transforms.add_site, chargers)
        .transform(transforms.add_local_time)
        .transform(transforms.add_tariff, tariffs)
        .transform(transforms.add_amount, config["billing"])
        .transform(transforms.add_idle_fee, config["billing"])
    )
    charges.write.mode("overwrite").parquet(location(config, "silver", "charges"))

    spark.stop()


if __name__ == "__main__":
    main()
