"""What the server's refusal of one object means: try again later, or stop and say what to do."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from typing import NamedTuple

from ..._base.errors import ConvoyError
from ..._base.reasons import Reason
from ..._cluster.errors import ApiError, Unreachable
from ..._kube.kinds import is_builtin
from ..._kube.masking import without_echoes_of
from ..loop.ports import Obstacle
from ..model import Cause, Desired

FOREVER = math.inf
# Admission reads from caches that lag a write, and controllers fill a new namespace a moment after it exists.
BRIEFLY = 5.0
UNKNOWN_FIELD = "field not declared in schema|unknown field"

RESTORE_OR_DELETE = "Restore the earlier value. Or delete that object, with any data that it holds, and run again."
_OF_ANOTHER_VERSION = r"^(?!failed to create typed patch object)[\s\S]*field not declared in schema"
_OLD_CHART_CRDS = "Helm by itself leaves a chart's crds/ old."

_IMMUTABLE = re.compile(
    r"field is immutable|is immutable after creation|updates to statefulset spec|cannot change roleRef|"
    r"may not change once set|pod updates may not change|updates to \w+ are forbidden|may not be changed in an update"
)


class Refusal(ConvoyError):
    """An object cannot be written. With `patience`, not yet: it is set aside, and tried again for that many seconds."""

    def __init__(self, cause: Cause, patience: float = 0.0, once_quiet: bool = False, pause: float = 0.0) -> None:
        super().__init__(cause.text, cause.next_step, cause.reason)
        self.obstacle = Obstacle(cause, patience, once_quiet, pause=pause)


class _Known(NamedTuple):
    status: int  # 0: any
    pattern: str
    next_step: str
    patience: float = 0.0


_LACKS_THE_RIGHT = _Known(403, r"\bcannot \w+ resource", "Grant this user that right, or use another account.")
_KNOWN = (
    _Known(0, "denied the request|denied request", "Change the object so that this admission rule accepts it."),
    _Known(404, r'namespaces? "[^"]*" not found', "Add the Namespace to this task, or create it first."),
    _Known(403, "because it is being terminated", "Wait until the Namespace is gone, then create it again."),
    _Known(403, "serviceaccount .* not found", "Add the ServiceAccount to this task, or create it first.", BRIEFLY),
    _Known(
        403, "no PriorityClass|RuntimeClass .* not found", "Add the class to this task, or create it first.", BRIEFLY
    ),
    _Known(403, "status unknown for quota", "Check that the controller manager is running.", 60),
    _Known(403, "exceeded quota|failed quota", "Raise the ResourceQuota, or ask for less."),
    _Known(403, "violates PodSecurity", "Set the securityContext as the message says, or relax the Namespace's label."),
    _Known(403, "not currently held", "A user can grant only the rights that it has. Use an account that has them."),
    _LACKS_THE_RIGHT,
    _Known(
        0, "custom resource definition is terminating", "Wait until the CRD is gone, then create it again.", BRIEFLY
    ),
    _Known(404, "", "Check that its CustomResourceDefinition is established and its Role exists.", BRIEFLY),
    _Known(409, "", "Something else keeps writing it. Find out what with k8s_batch_wait, or run again.", 30),
    _Known(413, "", "Make the object smaller: the server stores about 1.5 MB for each."),
    _Known(
        500,
        f"{_OF_ANOTHER_VERSION}|typed live object",
        "The stored object or its managedFields use a field that this version of the CRD lacks. "
        "Migrate it to the CRD's current version, or write it once with apply: false.",
    ),
    _Known(
        0,
        UNKNOWN_FIELD,
        "Correct or remove the field; look for a slip in spelling or indentation. "
        "If it is a new one, update Kubernetes or the CRD.",
    ),
    _Known(0, "expected string|into Go .* of type string", "Quote the value."),
    _Known(
        0,
        r"[pP]ort: expected numeric|[pP]ort of type int",
        "Give the port's number, with no quotes. Only a targetPort or a probe can refer to a port by its name.",
    ),
    _Known(
        0,
        "expected numeric|into Go .* of type u?int",
        "Give a number, with no quotes. If Jinja gives it as text, add | int.",
    ),
)


def immutable_fields(error: ApiError) -> list[str]:
    """Empty unless that is all that is wrong: a typo must never get an object deleted."""
    causes = error.causes if error.status == 422 else ()
    if all(_IMMUTABLE.search(str(cause.get("message"))) for cause in causes):
        return list(dict.fromkeys(str(cause.get("field")) for cause in causes))
    return []


def is_of_another_version(error: ApiError) -> bool:
    """The server cannot read the object in a version of its CRD that managedFields name."""
    return error.status == 500 and bool(re.search(_OF_ANOTHER_VERSION, str(error)))


def step_for(said: str) -> str:
    """For a refusal that another program quotes, without its status. Empty if it is none that we know."""
    if _IMMUTABLE.search(said):
        return RESTORE_OR_DELETE
    return next((row.next_step for row in _KNOWN if row.pattern and re.search(row.pattern, said)), "")


def interpret(desired: Desired, error: ApiError | Unreachable, verb: str = "written") -> Obstacle:
    if isinstance(error, Unreachable):
        return Obstacle(Cause(Reason.UNREACHABLE, str(error)), FOREVER)
    cause, patience = _interpret(desired, error, verb)
    return Obstacle(replace(cause, status=error.status), patience)


def _interpret(desired: Desired, error: ApiError, verb: str) -> tuple[Cause, float]:
    ref, said = desired.ref, without_echoes_of(str(error), desired.body) if desired.body else str(error)
    if error.webhook:
        reason = said.rpartition('": ')[2]
        text = f"The webhook {error.webhook} does not answer: {reason}."
        step = "Check its Pods and its certificate, and that the API server can reach them."
        return Cause(Reason.WEBHOOK_DOWN, text, step, key=f"webhook {error.webhook}", usual_for=20), FOREVER
    if error.status == 429:
        step = "Raise wait_timeout, or ask the cluster's administrator for a larger share (API Priority and Fairness)."
        return Cause(Reason.UNREACHABLE, f"The API server keeps turning requests away: {said}", step), FOREVER
    if error.transient:
        text = f"The server fails for {desired.api_version} with HTTP {error.status}: {said}"
        step = "Check the health of the API server, and of the APIService if the kind has one."
        return Cause(Reason.UNREACHABLE, text, step), FOREVER
    known = next(
        (row for row in _KNOWN if row.status in (0, error.status) and re.search(row.pattern, said)),
        _Known(0, "", "Correct the object and run again."),
    )
    said = re.sub(r'^(failed to create typed patch object \(.*?\): |\S+ "[^"]*" is (invalid|forbidden): )', "", said)
    said = said.rpartition("strict decoding error: ")[2]  # before that, the server quotes all of a patch
    step = known.next_step
    if error.status == 404 and said.startswith("namespace"):
        return Cause(Reason.MISSING, f"The Namespace {ref.namespace} does not exist.", step, fatal=True), 0
    if known.pattern == UNKNOWN_FIELD and not is_builtin(ref):
        step += f" {_OLD_CHART_CRDS}"
    if known is _KNOWN[0] and verb == "deleted":
        step = "Meet what this admission rule asks before a deletion, or ask its owner to allow it."
    origin = f" ({desired.document.origin})" if desired.document.body else ""
    text = f"{ref}{origin} was not {verb}: {said}"
    is_denied = known is _KNOWN[0] or (error.status == 403 and known is not _LACKS_THE_RIGHT)
    return Cause(Reason.REFUSED, text, step, fatal=True, is_denied=is_denied), known.patience
