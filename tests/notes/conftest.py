import pytest

from tests.helpers import write
from tests.notes.examples import FIRST, SECOND


@pytest.fixture
def shop(memory, tmp_path):
    """Two conversations on one problem, with no notes."""
    memory.import_files(write(tmp_path / "shop.jsonl", FIRST, SECOND))
    return memory
