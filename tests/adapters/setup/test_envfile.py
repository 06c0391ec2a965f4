import os

import pytest

from remembot.base.environment import read_variables
from remembot.base.errors import SetupError
from remembot_adapters.setup import envfile

BEFORE = """\
# Mine, with a café in it

export SOME_A="old # not a comment"  # a comment
OTHER=$HOME
  some_b = 1 # why
SOME_C=gone
SOME_A=again"""
AFTER = """\
# Mine, with a café in it
SOME_A=new
OTHER=$HOME
some_b=
SOME_C=
SOME_A=new
SOME_D=added
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_other_lines_stay(tmp_path, encoding, newline):
    file = tmp_path / ".env"
    file.write_text(BEFORE, encoding, newline=newline)
    file.chmod(0o644)
    envfile.update(file, {"SOME_A": "new", "SOME_B": "", "SOME_C": "", "SOME_D": "added", "SOME_E": ""})
    assert file.read_bytes() == AFTER.encode()
    assert read_variables({"SOME_A", "SOME_B", "SOME_C"}, file) == {"SOME_A": "new"}
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "value", ["a b", "a #b", "#a", "it's", 'a"b', "a\\n\\", "$HOME", "模型", "http://h/v1#m"]
)
def test_a_value_reads_back_as_it_was_given(tmp_path, value):
    envfile.update(tmp_path / ".env", {"SOME_A": value})
    assert read_variables({"SOME_A"}, tmp_path / ".env") == {"SOME_A": value}


def test_a_link_stays(tmp_path):
    (tmp_path / "real").write_bytes(b"# mine\n")
    (tmp_path / ".env").symlink_to("real")
    envfile.update(tmp_path / ".env", {"SOME_A": "1"})
    assert (tmp_path / "real").read_bytes() == b"# mine\nSOME_A=1\n"


@pytest.mark.parametrize(("error", "raised"), [(KeyboardInterrupt,) * 2, (OSError(28, "Full"), SetupError)])
def test_a_broken_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch, error, raised):
    def fail(*_):
        raise error

    (tmp_path / ".env").write_text("SOME_A=old\n")
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(raised):
        envfile.update(tmp_path / ".env", {"SOME_A": "new"})
    assert [file.read_text() for file in tmp_path.iterdir()] == ["SOME_A=old\n"]
