import pytest

from tests.support.dialogue_harness import open_dialogue_harness


@pytest.fixture
def harness():
    with open_dialogue_harness() as dialogue_harness:
        yield dialogue_harness
