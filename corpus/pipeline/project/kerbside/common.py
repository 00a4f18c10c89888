"""Configuration and Spark start-up, shared by the jobs."""

from pathlib import Path

import yaml
from pyspark.sql import SparkSession

PROJECT_ROOT = Path(__file__).resolve().parents[1]


def load_config() -> dict:
    with open(PROJECT_ROOT / "conf" / "pipeline.yaml", encoding="utf-8") as file:
        return yaml.safe_load(file)


def location(config: dict, layer: str, name: str) -> str:
    return str(PROJECT_ROOT / config["paths"][layer] / name)


def get_spark(job: str, config: dict) -> SparkSession:
    builder = SparkSession.builder.appName(f"kerbside-{job}")
    for key, value in config["spark"].items():
        builder = builder.config(key, value)
    return builder.getOrCreate()
