"""The words and numbers that a redacted report may show, as they belong to no job's data."""

import sys


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LIBRARIES = sys.stdlib_module_names | _words("numpy pandas pyspark")
ATTRIBUTES = _words(
    "__name__ builder catalog columns conf dtypes na rdd read schema sparkContext stat udf value "
    "write"
)
PARAMETERS = _words(
    "allowMissingColumns appName ascending conf default encoding end file format header help how "
    "ignorenulls inferSchema key keyfunc master maxsplit minPartitions mode multiLine "
    "numPartitions numSlices on path required returnType reverse schema seed sep subset truncate "
    "type"
)
JOINS = _words(
    "anti cross full full_outer fullouter inner left left_anti left_outer left_semi leftanti "
    "leftouter leftsemi outer right right_outer rightouter semi"
)
TAKING_SQL = _words("expr filter selectExpr sql where")
SQL = _words(
    "all and anti as asc avg between by case cast coalesce count cross desc distinct else end "
    "except exists from full group having in inner intersect is join left like limit max min not "
    "null on or order outer over partition pivot right round select semi sum then union using when "
    "where with"
)
UNITS = frozenset([*range(11), 12, 24, 60, 100, 365, 1000, 1024, 3600])  # in arithmetic alone
ENDINGS = _words(".avro .bz2 .csv .gz .json .jsonl .log .orc .parquet .tsv .txt")
