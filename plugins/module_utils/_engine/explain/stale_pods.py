"""Finds the Pods that run on an earlier state of a Secret or ConfigMap, which they read only when they started."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ..._base.objects import Object, Ref, dig, entries, epoch, ref_of
from ..._cluster import reads
from ..._cluster.client import Client
from ..._cluster.errors import ApiError
from ..._kube import managed_fields, pod_specs
from ..._kube.dependents import is_terminating
from ..._kube.kinds import PODS
from ..._kube.masking import Redactor
from ..._kube.pod_specs import ROLLING
from ..plan.batch import Batch
from ..plan.restarts import by_source, digests, recorded_on
from ..plan.sources import Sources


class StalePod(NamedTuple):
    pod: Ref
    source: Ref
    is_certain: bool  # by our digests. Without those it is only known that the source was written after the Pod began


class StalePods:
    def __init__(self, client: Client, redactor: Redactor) -> None:
        """The redactor learns each Secret that a workload reads."""
        self._redactor, self._sources = redactor, Sources(client, Batch())
        self._pods = functools.cache(lambda namespace: reads.list_all(client, PODS, namespace))

    def of(self, workload: Object) -> Iterator[StalePod]:
        """It raises if this user may not read what that takes."""
        namespace, recorded = ref_of(workload).namespace, recorded_on(workload)
        for ref, uses in by_source(workload, namespace).items():
            source = self._sources.now(ref)
            if isinstance(source, ApiError):
                if any(use.is_read_once for use in uses):
                    raise source
                continue
            self._redactor.learn([source])
            now = digests(source, uses)
            is_certain = any(recorded.get(name, digest) != digest for name, digest in now.items())
            if ref_of(workload).type not in ROLLING or (now.keys() <= recorded.keys() and not is_certain):
                continue
            written, selector = _written_at(source), pod_specs.selector_of(workload).items()
            for pod in self._pods(namespace):
                is_its_own = selector <= (dig(pod, "metadata", "labels") or {}).items() and not is_terminating(pod)
                # Both times are whole seconds.
                if (
                    is_its_own
                    and _started_at(pod) < (written + 1 if is_certain else written)
                    and (source or is_certain)
                ):
                    yield StalePod(ref_of(pod), ref, is_certain)


def _written_at(source: Object | None) -> float:
    """One that is gone, or has only lost keys, leaves no time."""
    times = (
        epoch(one.entry.get("time")) for one in managed_fields.managers(source) if one.tree.keys() - {"f:metadata"}
    )
    return max(times, default=math.inf if source is None else 0)


def _started_at(pod: Object) -> float:
    """A container reads its environment again when it restarts."""
    times = (dig(status, "state", "running", "startedAt") for status in entries(pod, "status", "containerStatuses"))
    return min((epoch(time) for time in times if time), default=math.inf)
