import pytest

from tests.app.desk import Desk


@pytest.fixture
def page(new_page):
    """A phone, on which no script may throw and nothing may run into the content security policy."""
    page, faults = new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield page
    assert not faults


@pytest.fixture
def unpaired(machine, page):
    return Desk(machine, page)


@pytest.fixture
def desk(unpaired):
    return unpaired.pair()


@pytest.fixture
def relay(machine):
    return machine.relay()


@pytest.fixture
def remote_desk(machine, page, relay):
    """Paired through a standing relay, which can fail apart from the agent."""
    return Desk(machine, page, "--relay", relay.url).pair()
