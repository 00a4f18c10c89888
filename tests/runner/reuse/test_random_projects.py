"""A project is edited again and again at random, and each run is compared with a fresh one."""

import os
import random
import shutil

import pytest
from support.commands import write
from support.edits import result, rewrite, write_rows

from bigdebug.runner.lineage import walk
from bigdebug.runner.store.store import Store

# Each {name} stands for a digit, so that an edit leaves its file's size as it was.
FILES = {
    "shop/__init__.py": """
        import json, os, pathlib, string
        class Prices:
            def __init__(self, rate):
                self.rate = rate
            def __getstate__(self):
                return dict()
        class Rule:
            pass
        class Markup(Rule):
            def apply(self, v):
                return v + {subclass}
        PRICES = Prices({hidden})
        FEE = json.loads(pathlib.Path("fee.json").read_text())
        TAX = int(os.environ["SHOP_TAX"])
        string.octdigits = "x" * {library}
        def plain(v):
            return v + {helper}
        def hidden(v):
            return v * PRICES.rate + FEE + TAX
        def patched(v):
            return v + len(string.octdigits)
        def ruled(v):
            return Rule.__subclasses__()[-1]().apply(v)
        def lazy(v):
            from . import rates
            return v + rates.RATE
        def reading(v):
            return v + int(pathlib.Path("side.txt").read_text())
    """,
    "shop/rates.py": "RATE = {lazy}",
    "fee.json": "{fee}",
    "side.txt": "{side}",
    "limit.txt": "{limit}",
}
VALUES = "subclass hidden library helper lazy fee side limit tax".split()
JOB = """
    import shop
    LIMIT = int(open("limit.txt").read())
    pairs = sc.textFile("rows", 2).map(str.split).map(lambda r: (r[0], int(r[2])))
    pairs{before}{edit}.reduceByKey(add){after}.collect()
"""
STEPS = ["", *(f".mapValues(shop.{f})" for f in "plain hidden patched ruled lazy reading".split())]
EDITS = [
    "",
    ".filter(lambda p: p[0] != 'k1')",
    ".filter(lambda p: p[1] != LIMIT)",
    ".map(lambda p: (p[0] + 's', p[1]))",
    ".mapValues(lambda v: v * 3)",
]


class Project:
    def __init__(self, folder, draw, monkeypatch):
        self.folder, self.draw, self.monkeypatch = folder, draw, monkeypatch
        self.values = dict.fromkeys(VALUES, 1)
        self.calls = {"before": draw.choice(STEPS[:4]), "edit": "", "after": draw.choice(STEPS)}
        write_rows(folder / "rows", 200)
        self.save()

    def save(self):
        self.monkeypatch.setenv("SHOP_TAX", str(self.values["tax"]))
        for name, text in FILES.items():
            os.utime(write(self.folder, name, text.format(**self.values)), (0, 0))
        shutil.rmtree(self.folder / "shop/__pycache__", ignore_errors=True)

    def edit_a_value(self):
        self.values[self.draw.choice(VALUES)] = self.draw.randrange(2, 10)
        self.save()

    def edit_the_job(self):
        place = self.draw.choice(["before", "edit", "edit", "after"])
        self.calls[place] = self.draw.choice(EDITS if place == "edit" else STEPS)

    def edit_the_input(self):
        line = f"k{self.draw.randrange(44)} red {self.draw.randrange(99)}"
        rewrite(self.folder / "rows", (self.draw.randrange(220), self.draw.randrange(2), [line]))

    def replace_the_input_unseen(self):
        rows, digits = self.folder / "rows", self.draw.sample("123456789", 2)
        status = rows.stat()
        rows.write_text(rows.read_text().replace(*digits, 3))
        os.utime(rows, ns=(status.st_atime_ns, status.st_mtime_ns))

    def damage_the_cache(self):
        files = sorted(self.folder.glob(".bigdebug/runs/*/private/[lrst]*[0-9e]"))
        draw = random.Random(self.draw.random())  # the files' sizes must not steer later edits
        for file in draw.sample(files, len(files) // 3):
            data = bytearray(file.read_bytes())
            data[draw.randrange(len(data))] ^= 1 << draw.randrange(8)
            file.write_bytes(data)
        walk.load.cache_clear()

    def edit(self):
        edits = [self.edit_a_value, self.edit_the_job] * 2
        edits += [self.edit_the_input, self.replace_the_input_unseen, self.damage_the_cache]
        self.draw.choice(edits)()

    def run(self, **options):
        return result(self.folder, JOB.format(**self.calls), **options)


@pytest.mark.parametrize("seed", range(4))
def test_reuse_gives_what_a_fresh_run_gives(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("string.octdigits", "01234567")
    project, store = (
        Project(tmp_path, random.Random(seed), monkeypatch),
        Store(tmp_path / ".bigdebug"),
    )
    kinds = project.run().kinds
    for _ in range(8):
        project.edit()
        reused, fresh = project.run(), project.run(reuse=False)
        store.remove(store.latest())  # so that the next run draws on one that reused
        assert (reused.outputs, reused.lineage) == (fresh.outputs, fresh.lineage)
        assert fresh.outputs
        kinds |= reused.kinds
    assert kinds
