"""A wait over more namespaces than there are watches."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.api import until
from support import objects as o
from support import tasks
from support.gateway import status

OPEN = [{"kind": "ConfigMap", "ready": "data.open"}]
EVERYWHERE = r"GET /api(/v1|s/batch/v1)/(configmaps|jobs)"


def namespaces(space, number):
    names = [f"{space.name}-{n}" for n in range(number)]
    space.apply(*map(o.namespace, names)).ok()
    return names


@pytest.mark.parametrize("rights", ["everywhere", "in each namespace"])
def test_threads_are_bounded(space, rights):
    names = namespaces(space, 150)
    documents = [o.config_map(meta={"namespace": name}) for name in names]
    if rights != "everywhere":
        space.gateway.inject(EVERYWHERE, status(403, "only in your own namespaces"))
    others = set(threading.enumerate())

    def ours():
        return [t for t in threading.enumerate() if t not in others and "process_request" not in t.name]

    space.gateway.requests.clear()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(tasks.apply, *documents, kubeconfig=space.gateway.kubeconfig, wait_rules=OPEN)
        until(lambda: any("watch=" in line for line in space.gateway.requests))
        most = 0
        for name in names:
            most = max(most, len(ours()))
            space.api.patch(f"/api/v1/namespaces/{name}/configmaps/settings", {"data": {"open": "yes"}}, "merge")
    assert run.result().ok().summary["ready"] == 150
    assert 8 < most <= 64
    assert sum("watch=" in line for line in space.gateway.requests) == 1


def test_job_that_deletes_itself_between_two_polls_still_shows_its_end(space):
    space.gateway.inject(EVERYWHERE, status(403, "only in your own namespaces"))
    jobs = [o.job(spec={"ttlSecondsAfterFinished": 0}, delay=1) for _ in range(30)]
    for job, name in zip(jobs, namespaces(space, 30), strict=True):
        job["metadata"]["namespace"] = name
    assert space.apply(*jobs).ok().summary["ready"] == 30


def test_namespaces_that_come_one_by_one_share_the_last_watch(space):
    documents, needs = [], ""
    for name in namespaces(space, 30):
        meta = {"namespace": name, "annotations": {"config.kubernetes.io/depends-on": needs}}
        documents.append(o.config_map(meta=meta))
        needs = f"/namespaces/{name}/ConfigMap/settings"

    def open_each():
        for document in documents:
            path = f"/api/v1/namespaces/{document['metadata']['namespace']}/configmaps/settings"
            until(lambda path=path: space.api.get(path))
            space.api.patch(path, {"data": {"open": "yes"}}, "merge")

    space.meanwhile(open_each)
    assert space.apply(*documents, wait_rules=OPEN).ok().summary["ready"] == 30
    assert len({line.partition("?")[0] for line in space.gateway.requests if "watch=" in line}) == 25
