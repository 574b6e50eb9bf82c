"""Checks that the ingress's load balancer is as closed as the variables say.

The variables take effect through a Helm release, and the baseline leaves some releases alone. Without this check, a run
could succeed while the load balancer stays public or lets in more addresses than the user asked for.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...module_utils._base import paths
from ...module_utils._base.findings import Finding, failure, warning
from ...module_utils._base.objects import Object, ref_of
from ...module_utils._base.words import some
from .._live import balancers
from .._live.balancers import MODE, RANGES
from .._settings.model import INTERNAL, Settings
from .charts import CONTROLLERS, BaselineChart
from .facts import BaselineFacts, place_of
from .values import VALUES

CHECK = "cluster.load_balancer"


def unapplied(
    settings: Settings, facts: BaselineFacts, about_to_change: Collection[BaselineChart] = ()
) -> list[Finding]:
    """A controller that is no longer the chosen one counts too, for as long as it stands open."""
    findings = []
    for chart in CONTROLLERS:
        if chart in about_to_change:
            continue
        stands_open = chart in facts.installed and facts.balancers.get(chart)
        if chart.wanted(settings) or stands_open:
            findings += [finding._replace(id=CHECK) for finding in _of_controller(settings, facts, chart)]
    return findings


def _of_controller(settings: Settings, facts: BaselineFacts, chart: BaselineChart) -> Iterator[Finding]:
    services = facts.balancers.get(chart)
    place = "/".join(place_of(chart, settings))
    narrowed = balancers.beyond([], settings.LOADBALANCER_SOURCE_RANGES)
    private = settings.V4_CFG_INGRESS_MODE == "private" and settings.PROVIDER in INTERNAL
    if not services:
        if (narrowed or private) and (chart in facts.foreign or chart in facts.installed):
            yield warning(
                f"{settings.named(RANGES if narrowed else MODE)} has no effect on {place}, which has no load balancer.",
                "Restrict whatever stands in front of it.",
            )
        return
    for service in services:
        is_main = service is services[0]
        if narrowed and (is_main or not balancers.is_internal(balancers.annotations_of(service))):
            yield from _too_wide(settings, facts, chart, service)
    main = services[0]
    internal = balancers.making_internal(balancers.annotations_of(main))
    if private and not internal:
        patch = {"metadata": {"annotations": INTERNAL[settings.PROVIDER]}}
        yield failure(
            f"{settings.named(MODE)} is private, and {ref_of(main)} is not internal{_why(settings, facts, chart)}.",
            f"{_way_out(facts, chart, main, patch)} It then gets a new address.",
        )
    elif internal and settings.V4_CFG_INGRESS_MODE == "public" and balancers.is_mode_chosen(settings):
        yield from _kept_internal(settings, facts, chart, internal)


def _kept_internal(
    settings: Settings, facts: BaselineFacts, chart: BaselineChart, internal: Object
) -> Iterator[Finding]:
    main = facts.balancers[chart][0]
    own = _users_value(settings, chart, "annotations")
    if not (isinstance(own, dict) and balancers.is_internal(own)):
        patch = {"metadata": {"annotations": dict.fromkeys(internal)}}
        yield warning(
            f"{settings.named(MODE)} is public, and {ref_of(main)} stays internal{_why(settings, facts, chart)}.",
            f"{_way_out(facts, chart, main, patch)} It then gets a new address.",
        )


def _too_wide(settings: Settings, facts: BaselineFacts, chart: BaselineChart, service: Object) -> Iterator[Finding]:
    wider = balancers.beyond(balancers.ranges_of(service), settings.LOADBALANCER_SOURCE_RANGES)
    if not wider:
        return
    problem = f"{ref_of(service)} lets in {some(wider)}, which {settings.named(RANGES)} does not"
    if _users_value(settings, chart, "loadBalancerSourceRanges") is not paths.MISSING:
        config = settings.named(f"{chart.prefix}_CONFIG")
        yield warning(f"{problem}: {config} has ranges of its own.", "Keep them in one of the two.")
    else:
        patch = {"spec": {"loadBalancerSourceRanges": settings.LOADBALANCER_SOURCE_RANGES}}
        yield failure(f"{problem}{_why(settings, facts, chart)}.", _way_out(facts, chart, service, patch))


def _users_value(settings: Settings, chart: BaselineChart, key: str) -> object:
    """What the user's own Helm values set for the load balancer, or MISSING."""
    return paths.get(settings.chart(chart.prefix).config, paths.parse(f"{VALUES[chart].service}.{key}"))


def _why(settings: Settings, facts: BaselineFacts, chart: BaselineChart) -> str:
    reason = facts.foreign.get(chart)
    if not reason and not chart.wanted(settings):
        reason = "it is no longer the chosen controller"
    return f". The baseline leaves its release alone: {reason}" if reason else ""


def _way_out(facts: BaselineFacts, chart: BaselineChart, service: Object, patch: Object) -> str:
    lasting = " Put the same into that release's values." if chart in facts.foreign else ""
    return balancers.patch_command(service, patch) + lasting
