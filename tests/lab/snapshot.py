"""What etcd holds of a new cluster, and the way back to that.

Through the API, a Namespace takes seconds to go, and a finalizer or a webhook may keep an object for ever. In etcd one
transaction removes all that a test has made. The API server's watches tell the controllers of it as of any deletion.
"""

import base64
import json
import time

import urllib3

_ALL = {"key": base64.b64encode(b"/registry/").decode(), "range_end": base64.b64encode(b"/registry0").decode()}
_HEARTBEATS = (
    b"/registry/masterleases/",
    b"/registry/leases/kube-node-lease/",
    b"/registry/leases/kube-system/apiserver-",
    b"/registry/minions/real",
)
_QUIET_SECONDS = 1.0
_etcd = urllib3.HTTPConnectionPool("127.0.0.1", 2379)


def _call(method, request):
    reply = _etcd.request("POST", f"/v3/kv/{method}", body=json.dumps(request))
    if reply.status != 200:
        raise RuntimeError(f"etcd: {reply.data.decode()}")
    return json.loads(reply.data)


def _entries(**options):
    found = _call("range", {**_ALL, **options})["kvs"]
    return {one["key"]: one for one in found if not base64.b64decode(one["key"]).startswith(_HEARTBEATS)}


class Snapshot:
    def __init__(self):
        """It waits until the controllers have made all that a new cluster has."""
        earlier, self._stored = None, _entries()
        while earlier != self._stored:
            time.sleep(_QUIET_SECONDS)
            earlier, self._stored = self._stored, _entries()

    def restore(self):
        """Twice, for what a controller was just making. In a Namespace that is gone, it can make no more."""
        for _ in range(2):
            now = {key: one["mod_revision"] for key, one in _entries(keys_only=True).items()}
            changed = [one for key, one in self._stored.items() if now.get(key) != one["mod_revision"]]
            steps = [{"request_delete_range": {"key": key}} for key in now.keys() - self._stored.keys()]
            steps += [{"request_put": {"key": one["key"], "value": one["value"]}} for one in changed]
            if not steps:
                return
            revision = _call("txn", {"success": steps})["header"]["revision"]
            for one in changed:
                one["mod_revision"] = revision
