import pytest
from support.pipelines import job, ran

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]


def test_a_job_past_its_limit_is_cancelled_and_later_ones_run(tmp_path):
    body = """
        from bigdebug.runner.engines.spark.deadlines import cancellers, cancelling_after
        cancellers.append(spark.sparkContext.cancelAllJobs)
        try:
            with cancelling_after(0.1):
                spark.range(10**15).where("hash(id) = id + 1e12").collect()
        except Exception as error:
            assert "cancelled" in str(error)
        else:
            sys.exit(1)
        finally:
            cancellers.pop()
        assert spark.range(3).count() == 3
    """
    job(tmp_path, "job.py", body)
    assert ran(tmp_path, "job.py").record.status == 0
