"""What the tags of the playbook deploy ask for: viya4-deployment's, and those of our steps."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.words import did_you_mean
from .model import Settings
from .table import TAGGED_CONTROLLERS

COMPONENTS = ("baseline", "viya")
_STATES = {"install": "present", "uninstall": "absent"}
_EXAMPLE = "For example: --tags baseline,viya,install."
_TENANTS = ("multi-tenancy", "onboard", "cas-onboard", "offboard")
_MONITORING = ("cluster-logging", "cluster-monitoring", "viya-monitoring")
_REFUSED = {
    _TENANTS: "multi-tenancy is not supported. Give each tenant a namespace",
    _MONITORING: "it is retired. Use SAS's viya4-monitoring-kubernetes",
}
_INGRESS_TYPES = {"contour": "contour", "nginx": "ingress", "istio": "istio"}
# The steps of an install, as the roles' tasks/main.yml tag them.
STEPS = {
    "baseline": ("baseline_preflight", "baseline_classes", "baseline_releases"),
    "viya": ("viya_preflight", "viya_order", "viya_build", "viya_shares", "viya_operator", "viya_deploy", "viya_wait"),
}
_ALL_STEPS = (*STEPS["baseline"], *STEPS["viya"])
ACCEPTED = (*COMPONENTS, *_STATES, "update", *_INGRESS_TYPES, *_ALL_STEPS)


def read_tags(tags: Collection[str]) -> tuple[list[str], str]:
    """The components, and the state that they should have."""
    for refused, why in _REFUSED.items():
        for tag in refused:
            if tag in tags:
                raise ConvoyError(f"The tag {tag} cannot be used: {why}.")
    if unknown := sorted(set(tags) - {*ACCEPTED, "all", "always"}):
        raise ConvoyError(f"The tag {unknown[0]} is not known.{did_you_mean(unknown[0], ACCEPTED)}", _EXAMPLE)
    steps = [tag for tag in _ALL_STEPS if tag in tags]
    if steps and "uninstall" in tags:
        raise ConvoyError(f"The tag {steps[0]} is a step of an install, and the tag uninstall is given.", "Drop one.")
    states = [state for tag, state in _STATES.items() if tag in tags]
    if steps:
        states = ["present"]
    if len(states) != 1:
        raise ConvoyError("Give exactly one of the tags install and uninstall; install also updates.", _EXAMPLE)
    components = [name for name in COMPONENTS if not {name, *STEPS[name]}.isdisjoint(tags)]
    if not components:
        raise ConvoyError("Give the tag baseline, viya, or both.", _EXAMPLE)
    return components, states[0]


def states_for(tags: Collection[str], skipped: Collection[str], variables: Mapping[str, object]) -> dict[str, str]:
    """What the tags make of viya_state and baseline_state. `variables` has those two, if they are set."""
    components, state = read_tags(tags)
    verb = "install" if state == "present" else "uninstall"
    if verb in skipped:
        raise ConvoyError(f"The tags say {verb}, and --skip-tags names it too.", "Drop one.")
    states = {f"{name}_state": state for name in components if name not in skipped}
    for name in states.keys() & variables.keys():
        if variables[name] != state:
            raise ConvoyError(
                f"The tags say {verb}, and the variable {name} is '{variables[name]}'.",
                "Remove the variable: in the playbook deploy, the tags decide.",
            )
    return states


def choose_controllers(settings: Settings, tags: Collection[str]) -> Settings:
    """The tags contour and nginx add that controller to the baseline, which is how a move between them is staged.

    Where nothing else tells Viya's ingress type, the tag does.
    """
    name = "V4_CFG_INGRESS_TYPE"
    tagged = [kind for tag, kind in _INGRESS_TYPES.items() if tag in tags]
    settings = settings.with_values({TAGGED_CONTROLLERS: tagged})
    if "istio" in tagged:
        return settings.with_origin(name, "istio", "the tag istio")  # which is refused
    if tagged and name not in settings.given:
        return settings.with_values({name: tagged[0]})
    return settings


def checked_components(named: str | list[str], tags: Collection[str]) -> list[str]:
    """Those that are named, or else those that the tags name, or else both."""
    names = named.replace(",", " ").split() if isinstance(named, str) else named
    if set(names) - set(COMPONENTS):
        raise ConvoyError(f"preflight_components is {names}.", "Give baseline, viya, or both.")
    tagged = [name for name in COMPONENTS if name in tags]
    return list(names or tagged or COMPONENTS)
