import shutil

import pytest

from tests.mcp_server.clients import in_process


@pytest.fixture(scope="package")
def _shared_server(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    with in_process(cache) as agent:
        yield agent, cache


@pytest.fixture
def cache_folder(_shared_server):
    return _shared_server[1]


@pytest.fixture
def agent(_shared_server):
    """A client of a server with an empty cache. It is shared, as its workers are slow to start."""
    agent, cache = _shared_server
    shutil.rmtree(cache, ignore_errors=True)
    return agent
