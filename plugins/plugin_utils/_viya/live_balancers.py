"""Fits the load balancers of a build to the live ones, since a move costs the address."""

from __future__ import annotations

from ...module_utils._base.findings import warning
from ...module_utils._base.objects import Object, dig
from ...module_utils._base.words import some
from .._live import balancers
from .._live.balancers import MODE
from .._settings.model import INTERNAL
from . import installed
from .fit import Fit, keeping, name_of
from .recipe import Recipe, add, load_balancer, merge_patch

CHECK = "cluster.viya_load_balancers"
_OWN_MODE = "viya_load_balancer_mode"
EXPOSED = {
    ("Service", "sas-connect-spawner-loadbalancer"): "V4_CFG_CONNECT_ENABLE_LOADBALANCER",
    ("Service", "consul-ui"): "V4_CFG_CONSUL_ENABLE_LOADBALANCER",
    ("CASDeployment", "default"): "V4_CFG_CAS_ENABLE_LOADBALANCER",
}
# In the build's record. Without it, the load balancers of a Viya that we deployed follow the ingress's mode.
_AS_FOUND = {"load-balancers": "as-found"}


class Balancers:
    def __init__(self, recipe: Recipe, record: Object | None) -> None:
        self._settings = recipe.settings
        self._patches: list[Object] = []
        self._annotations, _spec = load_balancer(recipe)
        data = dig(record, "data") or {}
        follows = data.get("deployment-tooling") == installed.OUR_TOOLING and not _AS_FOUND.items() <= data.items()
        self._is_chosen = bool(
            self._settings.viya_load_balancer_mode or (follows and balancers.is_mode_chosen(self._settings))
        )
        self._contrary: list[str] = []
        self._new: list[str] = []

    def compare(self, obj: Object, live_object: Object | None) -> None:
        wanted, live = balancers.service_of(obj), balancers.service_of(live_object)
        if not (wanted and live):
            if wanted:
                self._new.append(name_of(obj))
            return
        at = "" if obj["kind"] == "Service" else "/spec/serviceTemplate"
        if operations := [*self._placement(obj, at, wanted, live), *self._ranges(at, wanted, live)]:
            self._patches.append(keeping(obj, operations))

    def _placement(self, obj: Object, at: str, wanted: Object, live: Object) -> list[Object]:
        annotations = balancers.annotations_of(wanted)
        if balancers.placement(annotations) != balancers.placement(self._annotations):
            return []  # a transformer of the user's has had its say
        placed = balancers.placed_as_live(annotations, balancers.annotations_of(live), self._is_chosen)
        if balancers.is_internal(placed) != balancers.is_internal(annotations):
            self._contrary.append(name_of(obj))
        return [] if placed == annotations else [add(f"{at}/metadata/annotations", dict(sorted(placed.items())))]

    def _ranges(self, at: str, wanted: Object, live: Object) -> list[Object]:
        ours, ranges = self._settings.LOADBALANCER_SOURCE_RANGES, balancers.ranges_for(self._settings, live)
        is_kept = balancers.ranges_of(wanted) == ours and ranges != ours
        return [add(f"{at}/spec/loadBalancerSourceRanges", ranges)] if is_kept else []

    def result(self) -> Fit:
        settings = self._settings
        findings = []
        is_private = settings.V4_CFG_INGRESS_MODE == "private" and settings.PROVIDER in INTERNAL
        if self._contrary:
            record = {"kind": "ConfigMap", "name": installed.BUILD_INFO}
            self._patches.append(merge_patch("as-found-record", record, {"data": _AS_FOUND}))
            now, other = ("public", "private") if is_private else ("private", "public")
            findings.append(
                warning(
                    f"The load balancer of {some(self._contrary)} stays {now}, "
                    f"though {settings.named(MODE)} is {other}.",
                    f"Set {_OWN_MODE} to {other}, which gives it a new address; or to {now}, to say that it is meant.",
                )
            )
        if self._new and is_private and not settings.viya_load_balancer_mode:
            findings.append(
                warning(
                    f"{some(self._new)} gets an internal load balancer, where viya4-deployment makes a public one.",
                    f"Set {_OWN_MODE} to private or public, to say which is meant.",
                )
            )
        return Fit(self._patches, [finding._replace(id=CHECK) for finding in findings])
