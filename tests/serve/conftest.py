from concurrent.futures import ThreadPoolExecutor

import pytest
from serve.fakes import Server


@pytest.fixture(scope="session")
def stop_meanwhile():
    """Uvicorn sleeps for a fifth of a second as it stops, which the next test need not wait for."""
    with ThreadPoolExecutor() as pool:
        stopping = []
        yield lambda server: stopping.append(pool.submit(server.stop))
    for one in stopping:
        one.result()


@pytest.fixture
def start(tmp_path, stop_meanwhile):
    """Starts a server, first stopping any earlier one. They share a store."""
    running = []

    def start(**options):
        if running:
            running.pop().stop()
        running.append(Server(tmp_path / "store.sqlite", **options))
        return running[-1]

    yield start
    for server in running:
        stop_meanwhile(server)


@pytest.fixture
def server(start):
    return start()


@pytest.fixture(scope="module")
def shared(tmp_path_factory, stop_meanwhile):
    """One server for the tests that do not mind what others have stored."""
    server = Server(tmp_path_factory.mktemp("shared") / "store.sqlite")
    yield server
    stop_meanwhile(server)
