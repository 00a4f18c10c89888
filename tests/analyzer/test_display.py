from bigdebug.analyzer.display import show


def test_a_dict_keeps_its_order_and_is_cut():
    record = {"when": 1, "amount": {"z": (), "a": {}}}
    assert show(record) == repr(record)
    assert show(dict.fromkeys(range(10**5))).endswith("19: None, ...}")
