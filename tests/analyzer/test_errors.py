"""How an error is told to the user."""

from bigdebug.analyzer.errors import summary

FROM_THE_JVM = """An error occurred while calling o12.getResult.
: org.apache.spark.SparkException: Exception thrown in awaitResult:
\tat org.apache.spark.util.ThreadUtils$.awaitResult(ThreadUtils.scala:1)
Caused by: java.lang.OutOfMemoryError: Java heap space
"""


def test_an_error_from_the_jvm_names_its_root_cause():
    assert summary(RuntimeError(FROM_THE_JVM)).endswith(
        "o12.getResult. The JVM raised java.lang.OutOfMemoryError."
    )


def test_any_other_error_is_its_first_line():
    assert summary(ValueError("no such row\nCaused by: a typo")) == "ValueError: no such row"
