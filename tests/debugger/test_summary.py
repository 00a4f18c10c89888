from support.diagnosing import stored

from bigdebug.debugger.summary import calls


def test_a_shuffle_shows_the_times_of_its_slower_side(tmp_path):
    record = stored(tmp_path, "sc.parallelize([(1, 2)]).groupByKey().collect()").record
    for slow in record.stages:
        for stage in record.stages:
            stage.seconds = {0: 1.0, 1: 9.0 if stage is slow else 2.0}
        assert calls(record)[-1].task_seconds == [1.0, 9.0]
    assert len(record.stages) == 2


def test_the_largest_key_need_not_be_the_largest_of_any_task(tmp_path):
    body = """
        keys = [key for own in "ab" for key in ["both"] * 3 + [own + n for n in "123456"] * 4]
        sc.parallelize(keys, 2).map(lambda key: (key, 1)).groupByKey().collect()
    """
    largest = calls(stored(tmp_path, body).record)[-1].largest_keys
    assert (largest[0], len(largest)) == (("'both'", 6), 5)
