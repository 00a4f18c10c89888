from bigdebug.analyzer.captures import variables

LIMIT, RATE, UNIT = 1, 2, 3


def test_globals_are_found_in_every_kind_of_nested_scope():
    offset = 4

    def function(records):
        class Priced:
            unit = UNIT

        return Priced, [(lambda x: x * RATE)(each) + offset for each in records if each > LIMIT]

    assert variables(function).items() >= {"LIMIT": 1, "RATE": 2, "UNIT": 3, "offset": 4}.items()
