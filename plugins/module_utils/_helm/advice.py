"""What Helm's errors mean, and what to do about each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .._base.errors import ConvoyError
from .._base.objects import Ref
from .._base.reasons import Reason
from .._base.words import clip, one_line
from .._engine import UNKNOWN_FIELD, step_for
from .._kube.masking import Redactor, without_echoes
from .._kube.secrets import texts_in
from .releases import Release

TOO_LATE = "Error: it did not finish before wait_timeout"
WAIT_LONGER = "Remove the other causes. If there are none, or it is only slow, raise wait_timeout."
_NOT_SERVED = r"no matches for kind|resource mapping not found"
_TIMED_OUT = r"deadline exceeded|exceed context deadline|timed out waiting|context canceled|before wait_timeout"
_FETCHING = ("pull", "dependency")
_NO_LOGIN = r"(?i)401 Unauthorized|403 Forbidden|status code 40[13]|basic credential not found|authorization failed"
_STORE_A_LOGIN = (
    "store a login for the user and host that run this task: helm repo add, or helm registry login for oci://."
)
_OF_FETCHING = (
    (_NO_LOGIN, f"Give the release repo_username and repo_password that the server accepts. Or {_STORE_A_LOGIN}"),
    (r"HTTP response to HTTPS client", "If the registry has no TLS, set plain_http: true on the release."),
    (
        r"cannot be reached|repository \S+ cannot be read|no such host|dial tcp|proxyconnect|x509|before wait_timeout",
        "Check the repository's URL, and this host's way to it (proxy, mirror).",
    ),
    (r"repo \S+ not found", "If chart is a folder, check its path. If it is REPO/NAME, run helm repo add first."),
    (r"no repository definition", "Add that repository with helm repo add, or give its URL in Chart.yaml."),
    (r"not found|no chart|404|can't get a valid version", "Check the chart's name and version."),
)
_OF_THE_CHART = (
    (r"missing in charts/", "Set dependency_update: true on the release, or run helm dependency build on the chart."),
    (r"requires kubeVersion", "Choose a version of the chart that supports this Kubernetes."),
    (r"post.?render", "Correct the release's post_renderer: it gets the manifest on its input, and must print one."),
    (
        r"execution error at|parse error|template: \S+:\d|don't meet the specifications|Chart\.yaml|values\.yaml|"
        r"validation: chart\.|error converting YAML",
        "Correct the chart or its values.",
    ),
)
_OF_THE_CLUSTER = (
    (
        r"Apply failed with \d+ conflict",
        "Run again, in case the field changed during this run. Otherwise give it the chart's value with kubectl edit. "
        "A task of helm_batch or stack can also set on_conflict: take.",
    ),
    (_NOT_SERVED, "Install the CustomResourceDefinition first, or the release that brings it."),
    (
        r"cannot be imported into the current release",
        "Set take_ownership: true on the release to make that object its own. If it is of no use, delete it.",
    ),
    (r"another operation .* is in progress", "Run again once the other helm has finished."),
    (r"failed calling webhook", "Check that webhook's Pods and its certificate, then run again."),
    (r"cluster unreachable", "Check this host's way to the API server, then run again."),
    (r"Hook .* already exists", "Delete that object, which an earlier run of the hook has left, and run again."),
    (r"(?i)(job|pod) \S+ failed|resource (Job|Pod)/.* Failed", "Remove the other causes, and run again."),
    (r"sh\.helm\.release.*Too long|entity too large", "Make the chart smaller: Helm's record holds 1 MiB, compressed."),
    (_TIMED_OUT, WAIT_LONGER),
)
_INVALID = r"is invalid|error validating|cannot be handled|failed to create typed patch|cannot unmarshal"


class HelmFailed(ConvoyError):
    """helm ended with an error."""

    timed_out = False
    lacks_field = False  # the server does not know a field


def explain(verb: str, stderr: str, release: Release, secrets: Iterable[str], names: Sequence[Ref] = ()) -> HelmFailed:
    """What helm said, and the next step. It shows no value of the release, unless that is part of one of `names`."""
    said = Redactor(secrets).mask_known(stderr[max(0, stderr.find("Error:")) :].removeprefix("Error:"))
    step, is_not_served = _step(verb, said, release), re.search(_NOT_SERVED, said)
    said = without_values(said, release, names)
    problem = f"helm {verb} failed for Release {release}: {clip(one_line(said), 300).rstrip('.')}."
    error = HelmFailed(problem, step, Reason.NOT_SERVED if is_not_served else Reason.HELM)
    error.timed_out, error.lacks_field = step == WAIT_LONGER, bool(re.search(UNKNOWN_FIELD, stderr))
    return error


def warnings_in(stderr: str) -> list[str]:
    """The API server's, from helm's log. Later versions of client-go quote them, and add a word."""
    found = re.findall(r'(?m)^[IW]\d{4} .* warnings\.go:\d+\] (?:"Warning: (.*)"|(.*))$', stderr)
    return list(dict.fromkeys(plain or re.sub(r'\\(["\\])', r"\1", quoted) for quoted, plain in found))


def without_values(said: str, release: Release, names: Sequence[Ref]) -> str:
    """Shorter values are mostly numbers and switches. One that goes by a credential's name is masked later."""
    kinds = [Ref("", "", ref.type, "") for ref in names]
    public = [Ref("", "", release.namespace, release.name), Ref("", "", "", release.chart), *names, *kinds]
    return without_echoes(said, [text for text in texts_in(release.values) if len(text) >= 6], public)


def _step(verb: str, said: str, release: Release) -> str:
    if release.is_local and verb in _FETCHING and re.search(_NO_LOGIN, said):
        return f"For a dependency, {_STORE_A_LOGIN}"
    rows = (*_OF_FETCHING, *_OF_THE_CHART) if verb in _FETCHING else (*_OF_THE_CHART, *_OF_THE_CLUSTER)
    for pattern, step in rows:
        if re.search(pattern, said):
            return step
    if step := step_for(said):
        return step
    return "Correct the chart or its values." if re.search(_INVALID, said) else "Remove that cause, and run again."
