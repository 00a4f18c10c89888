from support.diagnosing import stored

from bigdebug.debugger.summary import calls


def test_a_shuffle_shows_the_times_of_its_slower_side(tmp_path):
    record = stored(tmp_path, "sc.parallelize([(1, 2)]).groupByKey().collect()").record
    for slow in record.stages:
        for stage in record.stages:
            stage.seconds = {0: 1.0, 1: 9.0 if stage is slow else 2.0}
        assert calls(record)[-1].task_seconds == [1.0, 9.0]
    assert len(record.stages) == 2
