import contextlib

import pytest

from cluster.hosts import Hosts


@pytest.fixture(scope="session")
def hosts(tmp_path_factory):
    with contextlib.closing(Hosts(tmp_path_factory.mktemp("hosts"))) as network:
        network.start()
        yield network
