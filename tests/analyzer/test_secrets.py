import argparse
import os

import pytest

from bigdebug.analyzer.display import cut, show
from bigdebug.analyzer.findings import Finding, Report
from bigdebug.analyzer.secrets.masker import Masker


def masker_of(source="", *arguments):
    os.environ.pop("PYTEST_CURRENT_TEST", None)  # which quotes the test's parameters
    masker = Masker()
    masker.learn_job([source], arguments)
    return masker


@pytest.mark.parametrize(
    "command",
    [
        "--password hunter2",
        "--api-token=hunter2",
        "--token hunter2",
        "-dbPassword hunter2",
        "--client_secret -hunter2",
        "--api-key hunter2",
        "password=hunter2",
        "--set=db.password=hunter2",
        "--conf spark.hadoop.fs.s3a.access.key=hunter2",
        "--conf=spark.my.credential.of.mine=hunter2",
        "--conf spark.driver.extraJavaOptions=-Dtrust.password=hunter2",
        "--conf spark.mine=hunter2 --conf spark.redaction.regex=(?i)MINE",
        "-Dtokenizer.secret=hunter2",
        "postgres://ann:hunter2@db:5432/sales",
        "--in=s3a://AKIA:hunter2@bucket/a@b",
        "https://blob/a.csv?sv=2024&sig=hunter2&sp=r",
        "https://bucket/a?X-Amz-Signature=hunter2",
        "jdbc:postgresql://db/sales?user=ann&password=hunter2",
        "jdbc:sqlserver://db;user=ann;pwd={hunter2};encrypt=true",
        "jdbc:oracle:thin:ann/hunter2@db:1521:sales",
        '{"user":"ann","password":"hunter2"}',
    ],
)
def test_a_secret_among_the_arguments_is_masked_there_and_wherever_it_turns_up(command):
    masker = masker_of("", *command.split())
    assert "hunter2" not in " ".join(masker.mask_arguments(command.split()))
    assert "hunter2" not in masker.mask("could not log in with -hunter2")


def test_only_the_secret_is_masked():
    arguments = ["a.csv", "--password", "ab", "db://ann:p%40ss/w@host/a?ssl=1&token=abcdef&n=2"]
    masker = masker_of("", *arguments)
    url = "db://ann:********@host/a?ssl=1&token=******&n=2"
    assert masker.mask_arguments(arguments) == ["a.csv", "--password", "**", url]
    assert masker.mask("a table about p@ss/w") == "a table about ******"


@pytest.mark.parametrize(
    "source",
    [
        'PASSWORD = "hunter2"',
        'self.api_key: str = b"hunter2"',
        'user, secret = "ann", "hunter2"',
        'P = "hunter2"; reader.option("password", P)',
        'reader.options(user="ann", token="hunter2")',
        'builder.config("spark.hadoop.fs.s3a.secret.key", "hunter2")',
        'conf.setAll([("fs.azure.account.key.mine.blob", "hunter2")])',
        'properties = {"user": "ann", "password": "hunter2"}',
        'os.environ["AWS_SECRET_ACCESS_KEY"] = "hunter2"',
        'p = os.environ.get("DB_PASSWORD", "hunter2")',
        'password = os.getenv("P") or "hunter2"',
        'parser.add_argument("-p", "--password", default="hunter2")',
        'def connect(host, *, passwd="hunter2"): pass',
        'requests.get(url, auth=("ann", "hunter2"))',
        'headers = {"X": "Bearer hunter2"}',
        'url = f"jdbc:mysql://{host}/db?password=hunter2"',
        'url = f"mysql://ann:hunter2@{host}/db"',
        'url = f"mysql://{user}:hunter2@{host}/db"',
        'dsn = "host=db password=hunter2 port=1"',
        """spark.sql("CREATE TABLE t USING jdbc OPTIONS (password 'hunter2')")""",
        '# password = "hunter2"',
        '"""Run it with --password hunter2"""',
        'conf.set("spark.mine", "hunter2").set("spark.redaction.regex", "mine")',
        'print "old"; password = "hunter2"',
    ],
)
def test_a_secret_in_the_source_is_masked_there_and_wherever_it_turns_up(source):
    masker = masker_of(source)
    assert "hunter2" not in masker.mask(source) and len(masker.mask(source)) == len(source)
    assert masker.mask("denied: hunter2") == "denied: *******"


@pytest.mark.parametrize(
    "text",
    [
        'tokens = line.split(" "); token = "the"; UNK_TOKEN = "<unknown>"; first_pass = "clean up"',
        'counts = {"token": "everything else", "tokens": "several"}; max_tokens = 100000',
        'words.withColumnRenamed("token", "password").select("secret", "amount")',
        'Tokenizer(inputCol="sentence", outputCol="tokens"); token_pattern = r"\\w+[a-z]2"',
        'password = os.environ["DB_PASSWORD"]; secret = vault.get_secret("production")',
        'url = f"db://{user}:{password}@host?token={token}"; other = "db://%s:%s@host" % login',
        'connect(password=password); schema = "token: string, password: string"  # password: any',
        'password_column = "typed"; path = "hdfs://node:8020/email=ann@example.com/tokens.csv"',
        "--tokens words.txt --max-tokens 100 --tokenizer whitespace --token-column word pass=2",
        "--input tokens.csv --key customer https://example.com/?key=north&page=2",
    ],
)
def test_ordinary_code_and_arguments_stay_readable(text):
    masker = masker_of(text, *text.split() * text.startswith("--"))
    assert masker.mask(text) == text
    assert not text.startswith("--") or masker.mask_arguments(text.split()) == text.split()


def test_a_secret_is_masked_when_escaped_recased_or_cut():
    secret = 'it\'s\\a/"long" sécret'
    masker = masker_of("", "--password", secret)
    texts = [repr(secret), secret.upper(), cut(f"a {secret}", 15)]
    assert [set(masker.mask(text)) - set("a'. ") for text in texts] == [{"*"}] * 3
    assert "cret" not in masker.mask(show("x" * 500 + secret + "x" * 190))


def test_a_password_that_is_a_common_word_spoils_neither_code_nor_our_own_fields():
    source = 'spark.read.option("password", "spark")'
    assert masker_of(source).mask(source) == 'spark.read.option("password", "*****")'
    report = Report(findings=[Finding("crash", "crash of a crasher")])
    (finding,) = masker_of("", "--password", "crash").mask_fields(report).findings
    assert (finding.kind, finding.summary) == ("crash", "***** of a crasher")


def test_secrets_are_learnt_from_variables_and_the_environment(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "inherited")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    masker = masker_of()
    settings = argparse.Namespace(db={"password": "loaded"})
    masker.learn_variables({"settings": settings, "token": "everything"})
    assert masker.mask("inherited loaded everything false") == "********* ****** everything false"


def test_the_name_of_a_job_that_counts_tokens_is_no_secret():
    masker = masker_of()
    masker.learn_settings({"spark.app.name": "token count", "spark.jars": "tokenizer.jar"})
    assert masker.mask('appName("token count")') == 'appName("token count")'
