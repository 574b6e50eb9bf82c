import gc
import itertools
import os
import signal

import pytest
from hypothesis import settings

from lab import Cluster, client_programs, why_no_kubelet
from lab.environment import GO_SETTINGS, NO_REAL_AWS, leads_elsewhere
from lab.helm_home import used_helm_home
from lab.jump_host import why_no_jump_host
from lab.podman import why_no_podman
from lab.socks_proxy import why_no_socks_proxy
from support.matrices import is_of_a_matrix
from support.playbooks import Playbooks

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

for name in list(filter(leads_elsewhere, os.environ)):
    del os.environ[name]
os.environ.update(NO_REAL_AWS)
# A shell's background job ignores Ctrl-C, and so would the playbooks that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

REAL = {"real_cluster", "real"}
CLUSTERS = {*REAL, "own_cluster", "own_space", "cluster", "space"}
KUBELETS = 2
FIRST_FOLDERS = ("viya", "ansible")


def pytest_configure(config):
    obstacle = why_no_kubelet() or why_no_jump_host() or why_no_podman() or why_no_socks_proxy()
    if obstacle and os.environ.get("CONVOY_REQUIRE_ALL"):
        raise pytest.UsageError(f"CONVOY_REQUIRE_ALL is set, but {obstacle}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests with a real kubelet mostly wait, so a few workers have those from the start. The quick ones go last."""
    groups = itertools.cycle(range(KUBELETS))
    for item in items:
        if CLUSTERS & set(item.fixturenames):
            item.add_marker("cluster")
        if is_of_a_matrix(item.nodeid):
            item.add_marker("matrix")
        if REAL & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(f"kubelet-{next(groups)}"))
    items.sort(key=_turn)


def _turn(item):
    fixtures, folder = set(item.fixturenames), item.path.parent.name
    return not REAL & fixtures, not CLUSTERS & fixtures, *(folder != first for first in FIRST_FOLDERS)


def pytest_collection_finish():
    gc.freeze()  # as a task does in its own process
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """An environment whose PATH has kubectl, kustomize and helm, and whose Helm home has a repository added."""
    path = f"{client_programs()}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, **GO_SETTINGS, **used_helm_home(tmp_path_factory.mktemp("helm"))}


@pytest.fixture(scope="session")
def lend():
    """Lends a test the worker's cluster with that kind of node, and then makes it as new."""
    running = {}

    def lent(node, request):
        if "real" in running and not REAL & set(request.fixturenames):  # those tests come first, and are over
            running.pop("real").__exit__()
        if node not in running:
            running[node] = Cluster(node).__enter__()
            running[node].take_snapshot()
        yield running[node]
        running[node].restore()

    yield lent
    for cluster in running.values():
        cluster.__exit__()


@pytest.fixture
def cluster(lend, request):
    """A real control plane. Its node is simulated, and runs no containers."""
    yield from lend("simulated", request)


@pytest.fixture
def real_cluster(lend, request):
    if obstacle := why_no_kubelet():
        pytest.skip(obstacle)
    yield from lend("real", request)


@pytest.fixture(scope="session")
def moto():
    """The URL of a stand-in for AWS."""
    from moto.server import ThreadedMotoServer  # it takes seconds

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def own_cluster():
    """Like `cluster`, for a test after which the controllers would need time to recover."""
    with Cluster("simulated") as running:
        yield running


def _space_on(cluster_fixture):
    @pytest.fixture
    def fixture(request):
        from support.space import Space  # only once pytest-ansible has set up the import of collections

        space = Space(request.getfixturevalue(cluster_fixture))
        yield space
        space.close()

    return fixture


space, real, own_space = map(_space_on, ["cluster", "real_cluster", "own_cluster"])


@pytest.fixture
def playbooks(tmp_path, cluster):
    return Playbooks(tmp_path, cluster)
