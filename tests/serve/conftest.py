import pytest
from serve.fakes import Server


@pytest.fixture
def start(tmp_path):
    """Starts a server, first stopping any earlier one. They share a store."""
    running = []

    def start(**options):
        if running:
            running.pop().stop()
        running.append(Server(tmp_path / "store.sqlite", **options))
        return running[-1]

    yield start
    for server in running:
        server.stop()


@pytest.fixture
def server(start):
    return start()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for the tests that do not mind what others have stored."""
    server = Server(tmp_path_factory.mktemp("shared") / "store.sqlite")
    yield server
    server.stop()
