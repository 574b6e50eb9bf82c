"""A stand-in for a node: it runs nothing, and reports the Pods that are scheduled to it as ready.

Containers are reported as long since started, or as ended if they are meant to end.
Two Pod annotations steer it: `lab/delay` (seconds
before anything is reported) and `lab/exit-code`.
"""

import contextlib
import itertools
import threading
import time

import urllib3

from .api import Refused

NAME = "simulated"
_addresses = (f"10.244.{n // 250}.{n % 250 + 2}" for n in itertools.count())


def start(api):
    room = {"cpu": "1000", "memory": "4000Gi", "pods": "5000", "ephemeral-storage": "1000Gi"}
    node = {
        "metadata": {"name": NAME, "labels": {"kubernetes.io/os": "linux", "kubernetes.io/hostname": NAME}},
        "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
    }
    api.call("POST", "/api/v1/nodes", node)
    api.patch(f"/api/v1/nodes/{NAME}", {"spec": {"taints": None}})
    threading.Thread(target=_follow, args=(api,), daemon=True).start()


def _follow(api):
    while True:
        with contextlib.suppress(Refused, urllib3.exceptions.HTTPError):
            for change, pod in api.watch(f"/api/v1/pods?fieldSelector=spec.nodeName={NAME}"):
                if change in ("ADDED", "MODIFIED"):
                    _handle(api, pod, new=change == "ADDED")
        time.sleep(0.2)


def _handle(api, pod, new):
    meta = pod["metadata"]
    path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
    if meta.get("deletionGracePeriodSeconds"):
        _try(api.call, "DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}})
    elif new and pod["status"]["phase"] == "Pending":
        report = (api.patch, f"{path}/status", {"status": _status(pod)}, "strategic")
        if delay := float(meta.get("annotations", {}).get("lab/delay", 0)):
            timer = threading.Timer(delay, _try, report)
            timer.daemon = True
            timer.start()
        else:
            _try(*report)


def _try(call, *arguments):
    with contextlib.suppress(Refused, urllib3.exceptions.HTTPError):  # the Pod may be gone by now
        call(*arguments)


def _status(pod):
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    runs = pod["spec"]["restartPolicy"] == "Always"
    code = int(pod["metadata"].get("annotations", {}).get("lab/exit-code", 0))
    ended = {"terminated": {"exitCode": code, "reason": "Error" if code else "Completed", "finishedAt": now}}
    state = {"running": {"startedAt": "2020-01-01T00:00:00Z"}} if runs else ended
    return {
        "phase": "Running" if runs else "Failed" if code else "Succeeded",
        "podIP": next(_addresses),
        "startTime": now,
        "conditions": [
            {"type": kind, "status": str(runs), "lastTransitionTime": now} for kind in ("Ready", "ContainersReady")
        ],
        "containerStatuses": [
            {"name": c["name"], "image": c["image"], "imageID": "", "ready": runs, "restartCount": 0, "state": state}
            for c in pod["spec"]["containers"]
        ],
    }
