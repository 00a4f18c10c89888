"""Runs the shell commands of a notebook, as Jupyter would."""

import shutil
import subprocess
import sys


def run_script(text: str) -> None:
    sys.stdout.flush()
    subprocess.run(text, shell=True, executable=shutil.which("bash"), check=False)


def output_lines(command: str) -> list[str]:
    return subprocess.getoutput(command).splitlines()
