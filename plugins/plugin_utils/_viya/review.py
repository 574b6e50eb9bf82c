"""The engine's plan of the built objects, for a deploy that one of SAS's tools will carry out."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object, merge
from ...module_utils._engine import Options, Rehearse
from ...module_utils._kube.kinds import CONFIG_MAPS, SECRETS
from .._runs import Run
from . import manifest
from .fit import key_of
from .generations import Generations
from .installed import stem_of
from .rehearsal import policy_for

_HASHED = {"ConfigMap": CONFIG_MAPS, "Secret": SECRETS}


def show(run: Run, built: list[Object]) -> None:
    """It writes nothing, and stops nothing: that is the rehearsal's job."""
    dry = replace(run.aside(check_mode=True), diff=run.diff, progress=run.progress)
    objects = manifest.without_outdated_crds(dry, list(filter(manifest.is_deployed, built)))
    options = Options(run.settings.viya_wait_timeout, wait=False, keep_going=True, rehearse=Rehearse.NO)
    try:
        names = _live_names(run, objects)
        objects = [merge(obj, {"metadata": {"name": names.get(key_of(obj), key_of(obj)[1])}}) for obj in objects]
        report = dry.apply("The plan", objects, run.settings.NAMESPACE, options, policy_for(run.settings))
    except ConvoyError as error:
        run.warnings.append(f"What would change in the built objects could not be worked out. {error}")
        return
    place = run.settings.NAMESPACE
    headers = {f"{kind} {place}/{old}": f"{kind} {place}/{new} (in its place)" for (kind, new), old in names.items()}
    run.diffs.extend(
        {**one, "after_header": headers.get(one["before_header"], one["after_header"])} for one in dry.diffs
    )
    run.warnings.extend(f"The plan lacks this: {cause.text}" for cause in report.causes)


def _live_names(run: Run, objects: list[Object]) -> dict[tuple[str, str], str]:
    """kustomize names a ConfigMap or Secret after its content. Under a new name, all of it would show as new."""
    names = {}
    with run.cluster() as cluster:
        live = Generations(cluster, run.settings.NAMESPACE)
        for kind, name in map(key_of, objects):
            in_use = live.in_use(_HASHED[kind], stem_of(name)) if kind in _HASHED and stem_of(name) != name else []
            if in_use and name not in in_use:
                names[kind, name] = in_use[-1]
    return names
