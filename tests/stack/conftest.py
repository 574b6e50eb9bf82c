import pytest


def _platform(space, folder, major="4"):
    from support.stacks import Platform  # only once pytest-ansible has set up the import of collections

    return Platform(space, folder, major)


@pytest.fixture
def stack(space, tmp_path):
    return _platform(space, tmp_path)


@pytest.fixture(params=["helm 4", "helm 3"])
def any_helm(request, space, tmp_path):
    return _platform(space, tmp_path, request.param[-1])
