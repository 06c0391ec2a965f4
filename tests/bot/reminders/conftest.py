import pytest

from remembot.reminders import ringing


@pytest.fixture(autouse=True)
def quick_looks(monkeypatch):
    monkeypatch.setattr(ringing, "LOOK_SECONDS", 0.03)
