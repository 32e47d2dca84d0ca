import pytest
from distributed import Client, LocalCluster

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}


@pytest.fixture(scope="session")
def cluster():
    """Two workers, each a process of its own."""
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as own:
        yield own


@pytest.fixture
def client(cluster):
    """Dask's default for one test, so that no other test computes on the cluster."""
    with Client(cluster) as own:
        own.wait_for_workers(2, timeout=120)
        yield own
