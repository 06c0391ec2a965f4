"""./start in a copy of the project, with a stand-in for pip that records each installation."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PIP = """
import os, pathlib, sys
if "install" in sys.argv:
    print("installing", sys.argv[-1], repr(sys.stdin.read()))
    program = pathlib.Path(sys.prefix, "bin/remembot")
    program.write_text('#!/bin/sh\\nprintf "[%s]" "$@"; cat')
    program.chmod(0o755)
    sys.exit("PIP_FAILS" in os.environ)
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = tmp_path / "my clone é"
    shutil.copytree(ROOT / "scripts", project / "scripts")
    for name in ("start", "constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, project)
    (tmp_path / "pip.py").write_text(PIP)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    return project


def run(*command, **environment):
    return subprocess.run(
        command, input="piped", text=True, capture_output=True, env=os.environ | environment
    )


def test_arguments_and_pipes_belong_to_the_program(project):
    result = run(project / "start", "a b", "--dev")
    assert (result.returncode, result.stdout) == (0, "[a b][--dev]piped")
    assert "installing . ''" in result.stderr


def test_it_installs_only_when_something_changed(project):
    dev = (project / "scripts/in-venv", "--dev", "remembot")
    assert "installing . " in run(project / "start").stderr
    assert "installing .[dev]" in run(*dev).stderr
    assert run(*dev).stderr == run(project / "start").stderr == ""
    (project / "constraints.txt").write_text("rich==1")
    assert "installing" in run(project / "start").stderr
    moved = project.rename(project.with_name("moved"))
    assert "installing" in run(moved / "start").stderr


def test_the_speech_extra_outlasts_an_upgrade(project):
    assert "installing .[speech]" in run(project / "scripts/in-venv", "--speech", "remembot").stderr
    (project / "constraints.txt").write_text("rich==1")
    assert "installing .[speech]" in run(project / "start").stderr


def test_an_unfinished_installation_is_begun_again(project):
    failed = run(project / "start", PIP_FAILS="1")
    assert (failed.returncode, failed.stdout) == (1, "")
    (project / ".venv/half-written").touch()
    assert run(project / "start").returncode == 0
    assert not (project / ".venv/half-written").exists()


def test_without_a_new_enough_python_it_says_so(project, tmp_path):
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    (tmp_path / "python3").symlink_to(shutil.which("false"))
    result = run(project / "start", PATH=str(tmp_path))
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and "Python 3.11 or later" in line
