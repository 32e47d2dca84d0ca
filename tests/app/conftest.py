import pytest

from tests.app.driving import Analyst, started_server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with started_server(tmp_path_factory.mktemp("server"), "--max-upload", "40") as started:
        yield started


@pytest.fixture(scope="module")
def window(browser):
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture
def analyst(window, server, run):
    """Someone at the first screen, who works in the empty folder in which ``run`` runs commands."""
    someone = Analyst(window.new_page(), server.address, run)
    yield someone
    for page in window.pages:
        page.close()
    assert someone.complaints == []
