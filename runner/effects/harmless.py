"""The calls into the JVM that are known to change nothing outside it."""

import re


def any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


# The modules of PySpark that read, transform and configure. `jvm` handles their few other calls.
MODULES = any_of(
    r"""pyspark\.sql\.(classic\.)?(dataframe|column|window|table_arg)
    pyspark\.sql\.(functions|pandas|avro|protobuf|plot)\b.*
    pyspark\.sql\.(group|types|udf|udtf|conf|session|context|utils|observation|tvf|sql_formatter)
    pyspark\.sql\.(internal|datasource|profiler|variant_utils)
    pyspark\.(core\.)?(context|rdd|broadcast|status|files)
    pyspark\.(ml|mllib|pandas|errors|resource|testing|logger)\b.*
    pyspark\.(conf|util|traceback_utils|serializers|java_gateway|accumulators|storagelevel)"""
)

# What its other modules may call.
_BY_MODULE = {
    "pyspark.sql.catalog": r"""catalog (list|get|current|setCurrent|is|to|has)[A-Z]\w* \w+Exists
        (un)?cacheTable clearCache refresh\w+ drop(Global)?TempView next name description
        locationUri namespace tableType className dataType nullable partition _[12] iterator size
        apply put parseDataType""",
    "pyspark.sql.readwriter": r"""read write writeTo format options? schema mode using
        (partition|partitioned|bucket|sort|cluster)By tableProperty parseDataType to\w+""",
    "pyspark.sql.merge": r"mergeInto when\w+ with\w+ (update|insert)(All)? delete toScalaMap",
    "pyspark.sql.streaming.query": "active",
}

# What a job's own code may call: classes, and their methods.
_BY_CLASS = {
    ".*": "toString equals hashCode getClass",
    r"java\.lang\.Class": "get(Simple|Canonical)?Name",
    r"org\.(apache\.(log4j|logging|commons\.logging)|slf4j)\..*": r"""get(Root)?Log(ger)? getName
        trace debug info warn error fatal \w+Levels? is\w+Enabled""",
    r"""org\.apache\.hadoop\.(conf\.Configuration|mapred\.JobConf) org\.apache\.spark\.SparkConf
    org\.apache\.spark\.sql\..*(SQLConf|RuntimeConfig).* java\.util\.Properties""": r"""<init>
        (get|set|unset|contains)\w* put iterator addResource""",
    r"java\.lang\.System": "[gs]etProperty getenv currentTimeMillis nanoTime gc",
    r"java\.lang\.Runtime": r"getRuntime availableProcessors \w+Memory",
    r"org\.apache\.spark\..*(SparkContext|SparkSession|SessionState|StatusTracker)": r"""sc conf
        sparkContext sessionState getConf hadoopConfiguration newHadoopConf version master
        app(licationId|Name) isStopped defaultParallelism statusTracker setLogLevel getExecutor\w+
        getPersistentRDDs getRDDStorageInfo [gs]etLocalProperty setJob\w+""",
    r"""org\.apache\.spark\.sql\.(.*\.)?(Dataset|Column|QueryExecution)
    org\.apache\.spark\.sql\.(catalyst\.plans|types)\..*""": """showString schema treeString
        queryExecution logical analyzed optimizedPlan executedPlan stats sizeInBytes rowCount
        simpleString explainString json toDDL isEmpty""",
    r"org\.apache\.hadoop\.util\.VersionInfo": "getVersion",
    r"org\.apache\.hadoop\..*FileSystem": """get getLocal getUri getScheme getConf makeQualified
        get(Working|Home)Directory close""",
    # Values, and the streams that FileSystem's redirected calls open.
    r"""java\.lang\.(String|Integer|Long|Double|Boolean|Math) java\.(math|time|text)\..*
    java\.util\.(\w*(List|Map|Set|Arrays|Collections)(\$.*)?|UUID|TimeZone|Locale|Date)
    java\.net\.URI scala\.(collection\..*|math\..*|Some|None\$|Option|Tuple\d+)
    java\.io\.(BufferedReader|InputStreamReader|BufferedWriter|OutputStreamWriter)
    org\.apache\.hadoop\.fs\.(Path|ContentSummary|FSData(In|Out)putStream)
    org\.apache\.hadoop\..*(FileStatus|Iterator|FileSystem\$\d+|BoundedInputStream)""": ".*",
}


def is_for_pyspark(module: str, method: str) -> bool:
    return module in _BY_MODULE and bool(any_of(_BY_MODULE[module]).fullmatch(method))


def is_for_jobs(owner: str, method: str) -> bool:
    return any(
        any_of(classes).fullmatch(owner) and any_of(methods).fullmatch(method)
        for classes, methods in _BY_CLASS.items()
    )
