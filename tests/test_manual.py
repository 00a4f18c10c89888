"""The manual's examples run, and print what it shows."""

import re
import shutil

import click
import nbformat
import pytest
from support.commands import BIN, ROOT, TIMEOUT, execute, python, write

import bigdebug
from bigdebug.cli.group import group

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
WITHOUT_JAVA = {"commands.md", "exploring.md", "findings.md"}
MARK = "=== next command"
GIT_USER = {
    f"GIT_{role}_{field}": "test@example.com"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def files(page):
    """The blocks that name a file after their language, for the page's commands to use."""
    return re.findall(r"^```\w+ (\S+)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def having(language):
    return [
        pytest.param(
            page, id=page.name, marks=[pytest.mark.spark] * (page.name not in WITHOUT_JAVA)
        )
        for page in PAGES
        if blocks(page, language)
    ]


def shows(printed, shown):
    """Whether the shown lines come in that order. `...` stands for anything; spacing is free."""
    printed, position = " ".join(printed.split()), 0
    for piece in re.split(r"\.\.\.|\n", shown):
        position = printed.find(" ".join(piece.split()), position)
        if position < 0:
            return False
    return True


@pytest.fixture
def checkout(tmp_path):
    for folder in "corpus", "examples":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "Makefile", tmp_path)
    return tmp_path


def test_an_example_that_prints_something_else_is_noticed():
    assert shows("a  1\nb 2\nc 3", "a 1\n...\nc ...")
    assert not shows("a 1\nb 2", "a 1\nb 3")
    assert not shows("a 1\nb 2", "b 2\na 1")


@pytest.mark.slow
@pytest.mark.parametrize("page", having("console"))
def test_commands_print_what_is_shown(page, checkout):
    for name, text in files(page):
        write(checkout, name, text)
    examples = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    commands, shown = zip(*(example.split("\n", 1) for example in examples), strict=True)
    script = "".join(f"{command}\necho {MARK} $?\n" for command in commands)
    script = f'PATH="{BIN}:$PATH"; exec 2>&1\n{script}'
    result = execute("bash", "-c", script, cwd=checkout, env=GIT_USER, timeout=len(shown) * TIMEOUT)

    *parts, _ = re.split(rf"{MARK} (\d+)\n", result.stdout)
    for command, expected, printed, status in zip(
        commands, shown, parts[::2], parts[1::2], strict=True
    ):
        assert int(status) in ((0, 1) if expected else (0,)), f"{command}\n{printed}"
        assert shows(printed, expected), f"{command}\n{printed}"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_no_example_is_of_a_kind_that_is_not_run(page):
    openings = re.findall(r"^```(.*)", page.read_text(), re.MULTILINE)[::2]
    unnamed = {each for each in openings if " " not in each}
    assert unnamed <= ({"python"} if page.name == "api.md" else {"console", "ipython"})
    assert blocks(page, "console") or not files(page)


@pytest.mark.parametrize("page", having("ipython"))
def test_the_lines_of_cells_are_in_the_notebook_that_a_kernel_runs(page):
    cells = nbformat.read(ROOT / "examples/rides.ipynb", as_version=4).cells
    lines = [line for cell in cells if cell.cell_type == "code" for line in cell.source.split("\n")]
    for shown in "".join(blocks(page, "ipython")).splitlines():
        assert any(line.endswith(shown.partition("#")[0].strip()) for line in lines), shown


@pytest.mark.slow
def test_the_demo_of_the_readme(checkout):
    assert "make demo" in blocks(PAGES[0], "sh")[0]
    result = execute("make", "demo", "--assume-old=install", f"BIN={BIN}", cwd=checkout)
    assert result.returncode == 0, result.stderr
    assert "return hours + 24" in result.stdout


@pytest.mark.slow
def test_the_examples_of_the_api(checkout):
    examples = blocks(ROOT / "docs" / "api.md", "python")
    assert examples
    for example in examples:
        result = python("-c", example, cwd=checkout)
        assert result.returncode == 0, result.stderr


def test_every_option_is_in_the_reference():
    context, reference = click.Context(group), (ROOT / "docs" / "commands.md").read_text()
    commands = [group.get_command(context, name) for name in group.list_commands(context)]
    options = [each for command in commands for each in command.params]
    flags = {flag for each in options for flag in each.opts + each.secondary_opts if "--" in flag}
    assert flags == set(re.findall(r"`(--[a-z-]+)", reference)) - {"--help"}


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "api.md").read_text()
    classes = [
        each for name in bigdebug.__all__ if isinstance(each := getattr(bigdebug, name), type)
    ]
    members = {name for each in classes for name in vars(each) if not name.startswith("_")}
    assert {*bigdebug.__all__, *members} - set(re.findall(r"[`.](\w+)", reference)) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}


@pytest.mark.parametrize(
    ("index", "folder"), [("README.md", "docs"), ("docs/details/README.md", "docs/details")]
)
def test_every_page_is_listed(index, folder):
    index = ROOT / index
    links = [
        f"({page.relative_to(index.parent)})" for page in {*(ROOT / folder).glob("*.md")} - {index}
    ]
    assert links and [link for link in links if link not in index.read_text()] == []
