import socket

import pytest

from lab.environment import environment_for
from support.sas_chores import Chores
from support.sas_reconciler import Operator


def new_site(*arguments):
    from support import viya_site  # only once pytest-ansible has set up the import of collections

    return viya_site.ViyaSite(*arguments)


@pytest.fixture(autouse=True)
def only_loopback_names(monkeypatch):
    """No test may ask a real resolver."""
    real = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host not in ("localhost", "127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.fixture
def offline(tmp_path, programs):
    site = new_site(tmp_path, programs)
    site.variables["DEPLOY"] = False
    return site


@pytest.fixture
def site(tmp_path, programs, space):
    return new_site(tmp_path, programs, space)


@pytest.fixture
def viya(site):
    site.variables["viya_wait_timeout"] = 45
    return site


@pytest.fixture
def operator(site):
    with Operator(site.space.api, environment_for(site.space.cluster)) as running:
        yield running


@pytest.fixture
def chores(site):
    with Chores(site.space.api) as running:
        yield running
