import pytest

from tests.bot.knowledge.sources.operating import Operator


@pytest.fixture
def operator(bot):
    return Operator(bot)
