import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from support.commands import ROOT

NOTEBOOK = ROOT / "examples/rides.ipynb"


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_it_is_committed_without_outputs():
    cells = code_cells(nbformat.read(NOTEBOOK, as_version=4))
    assert cells and not any(cell.outputs or cell.execution_count for cell in cells)


@pytest.mark.spark
def test_it_runs_and_shows_what_its_text_says(tmp_path, monkeypatch):
    shutil.copy(NOTEBOOK.with_suffix(".csv"), tmp_path)
    for variable in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # or the user's own kernel would run it
        monkeypatch.setenv(variable, str(tmp_path / variable))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    # The cell that made the frame is edited and run again, but for the frame's own line.
    edited = code_cells(notebook)[2].source.replace("- 24", "- 48").partition("totals =")[0]
    notebook.cells.insert(4, nbformat.v4.new_code_cell(edited))

    NotebookClient(notebook, timeout=300).execute(cwd=tmp_path)

    why, inputs, why_not, _, crash = (cell.outputs[-1] for cell in code_cells(notebook)[4:])
    assert "rides.csv:17" in why.data["text/html"] and "cell 3:2" in why.data["text/html"]
    assert (
        "hours + 24" in why.data["text/plain"]
        and "48" not in why.data["text/plain"].partition("code")[2][:200]
    )
    assert "culprit" in inputs.text
    assert "join at cell 3:3" in why_not.data["text/plain"]
    assert "rides.csv:24" in crash.data["text/plain"] and "cell 8:3" in crash.data["text/plain"]
    assert "ipykernel_" not in str([why, why_not, crash])
