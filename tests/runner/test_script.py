import inspect
import os
import sys
from pathlib import Path

import pytest
from support.commands import python, write

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.script import Script, print_error

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def run(path="job.py", arguments=(), source=None):
    script = Script(path, arguments, source)
    with script.surroundings.entered():
        ending = script.run()
        if ending.error:
            print_error(ending.error)
    return ending.status, script.surroundings


@pytest.mark.parametrize(
    "source",
    [
        b'"doc"\nimport sys, __main__, helper\nprint(__name__, __file__, __doc__, __spec__,'
        b" __package__, sys.argv, sys.path[0], vars(__main__) is globals(), helper.X)",
        b"import sys; sys.exit(3)",
        b"import sys; sys.exit('usage: job FILE')",
        b"import helper\ntry:\n  helper.fail()\nexcept Exception as e:\n  raise KeyError from e",
        b"\xef\xbb\xbfprint(ascii('''\xc3\xa9\r\n'''))\r\n",
        b"# coding: latin-1\nprint(ascii('\xe9'))",
        b"x = 1\rprint(x)\r",
        b"def f(x: int): pass\nprint(f.__annotations__)",
    ],
)
def test_a_script_behaves_as_under_python(source, capsys):
    write("app", "helper.py", "X = 5\ndef fail():\n    return X / 0\n")
    Path("app/job.py").write_bytes(source)
    status, _ = run("app/job.py", ["-x", "a b"])
    plain = python("app/job.py", "-x", "a b", cwd=".")
    assert (status, *capsys.readouterr()) == (plain.returncode, plain.stdout, plain.stderr)


def test_our_frames_are_left_out_of_a_traceback(capsys):
    write(".", "job.py", "from bigdebug.analyzer.display import cut\ncut(None)\n")
    assert run()[0] == 1
    [frame] = [line for line in capsys.readouterr().err.splitlines() if "File" in line]
    assert 'job.py", line 2' in frame


def test_the_process_is_put_back():
    job = "import os, sys\nos.chdir('/'); sys.path.append('/x'); os.environ['MODE'] = 'a'\n"
    write(".", "job.py", job + "sys.stdout = None; sys.argv.clear()")

    def state():
        return (
            os.getcwd(),
            [*sys.path, *sys.argv],
            {**os.environ},
            sys.stdout,
            sys.modules["__main__"],
        )

    before = state()
    _, surroundings = run()
    assert state() == before
    with surroundings.entered():
        assert ("/x" in sys.path, os.environ["MODE"], sys.argv) == (True, "a", ["job.py"])


def test_modules_of_the_same_name_are_imported_afresh(capsys):
    for folder in ("one", "two"):
        write(folder, "job.py", "import helper, tools.more\nprint(helper.X, tools.more.X)")
        write(folder, "helper.py", f"X = {folder!r}")
        write(folder, "tools/more.py", f"X = {folder!r}")
        run(f"{folder}/job.py")
    assert capsys.readouterr().out == "one one\ntwo two\n"
    assert not {"helper", "tools", "tools.more"} & sys.modules.keys()


def test_a_sibling_that_the_caller_imported_is_set_aside(monkeypatch, tmp_path, capsys):
    write(".", "job.py", "import helper\nprint(helper.X)")
    write(".", "helper.py", "X = 'fresh'")
    stale = type(sys)("helper")
    stale.__file__ = str(tmp_path / "helper.py")
    monkeypatch.setitem(sys.modules, "helper", stale)
    run()
    assert capsys.readouterr().out == "fresh\n"
    assert sys.modules["helper"] is stale


def test_a_sibling_wins_over_a_namesake_that_we_imported(capsys):
    import secrets

    write(".", "job.py", "import secrets\nprint(secrets.TOKEN)")
    write(".", "secrets.py", "TOKEN = 'theirs'")
    run()
    assert capsys.readouterr().out == "theirs\n"
    assert sys.modules["secrets"] is secrets


def test_an_installed_library_is_not_the_users_wherever_it_is():
    write(".", "job.py", "import sys, os\nsys.path.append(os.path.abspath('deps'))\nimport library")
    write("deps", "library.py", "")
    write("deps", "library-1.0.dist-info/METADATA", "")
    assert list(map(os.path.relpath, run()[1].sources)) == ["job.py"]
    assert sys.modules.pop("library")


def test_the_users_sources_are_kept_as_saved(tmp_path):
    job = """
        import sys, colorsys, pytest
        from package import a
        sys.path.append("lib")
        import elsewhere
        def on_a_worker():
            import late
    """
    write("app", "job.py", job)
    for name in ("package/__init__.py", "package/b.py", "unused.py", "../lib/elsewhere.py"):
        write("app", name, "")
    write("app", "package/a.py", "def f():\n    from . import b")
    Path("app/late.py").write_bytes(b"\xef\xbb\xbfx = 1\r\n")

    sources = run("app/job.py")[1].sources

    package = {f"app/package/{name}.py" for name in ("__init__", "a", "b")}
    found = set(map(os.path.relpath, sources))
    assert found == {"app/job.py", "app/late.py", "lib/elsewhere.py", *package}
    assert sources[str(tmp_path / "app/late.py")] == "\ufeffx = 1\r\n"


def test_given_source_runs_under_the_name_of_a_file_that_is_gone():
    script = Script("gone.py", [], "\ufeffdef f():\r\n    return 1\r\n")
    with script.surroundings.entered():
        script.run()
        assert inspect.getsource(sys.modules["__main__"].f) == "def f():\n    return 1\n"


def test_a_file_left_open_is_flushed():
    write(".", "job.py", "out = open('out', 'w')\nout.write('kept')\ndef cycle(): pass")
    run()
    assert Path("out").read_text() == "kept"


@pytest.mark.parametrize(
    "source, message",
    [
        (b"x = 1\ny = = 2\n", r"(?s)job.py:2: syntax error.*y = = 2\nCorrect"),
        (b"print 'hello'\n", "Python 2"),
        (b"f = lambda (k, v): v\n", "Python 2"),
        pytest.param(
            b"try: pass\nexcept ValueError, e: pass\n",
            "Python 2",
            marks=pytest.mark.skipif(sys.version_info >= (3, 14), reason="it is valid again"),
        ),
        (b"import broken\n", r"broken.py:1: syntax error"),
        (b"\n\n\nx = 'caf\xe9'\n", "UTF-8"),
        ("x = 1".encode("utf-16"), "UTF-8"),
        (b"# coding: nonsense\n", "coding line"),
        (b"x = 1\0", "null bytes"),
        (b"x = " + b"-" * 100_000 + b"1", "too deeply|too complex"),
    ],
    ids=range(10),
)
def test_a_script_that_python_cannot_compile_is_refused(source, message):
    write(".", "broken.py", "def (")
    Path("job.py").write_bytes(source)
    with pytest.raises(Refusal, match=message):
        run()


@pytest.mark.parametrize("path", ["absent.py", "."])
def test_a_script_that_is_no_file_is_refused(path):
    with pytest.raises(Refusal, match=f"Cannot read the script {path}"):
        run(path)
