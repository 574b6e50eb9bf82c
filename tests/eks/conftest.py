import functools

import boto3
import botocore.loaders
import pytest

_one_loader = functools.cache(botocore.loaders.create_loader)


@pytest.fixture(autouse=True)
def models_read_once(monkeypatch):
    """Each session would parse the megabytes of EC2's model again."""
    monkeypatch.setattr("botocore.session.create_loader", _one_loader)


@pytest.fixture
def vpc(moto, tmp_path, monkeypatch):
    from eks.vpcs import Vpc  # only once pytest-ansible has set up the import of collections

    monkeypatch.setenv("AWS_ENDPOINT_URL", moto)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    return Vpc(tmp_path)
