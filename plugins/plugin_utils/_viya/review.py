"""The engine's plan of the built objects, for a deploy that one of SAS's tools will carry out."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from ...module_utils._engine import Options, Rehearse
from ...module_utils._kube.kinds import CONFIG_MAPS, SECRETS
from .._runs import Run
from . import manifest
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
        objects = _under_live_names(run, objects)
        report = dry.apply("The plan", objects, run.settings.NAMESPACE, options, policy_for(run.settings))
    except ConvoyError as error:
        run.warnings.append(f"What would change in the built objects could not be worked out. {error}")
        return
    run.diffs.extend(report.diffs)
    run.warnings.extend(f"The plan lacks this: {cause.text}" for cause in report.causes)


def _under_live_names(run: Run, objects: list[Object]) -> list[Object]:
    """kustomize names a ConfigMap or Secret after its content. Under a new name, all of it would show as new."""
    with run.cluster() as cluster:
        live = Generations(cluster, run.settings.NAMESPACE)

        def renamed(obj: Object) -> Object:
            resource, name = _HASHED.get(obj["kind"]), obj["metadata"]["name"]
            in_use = live.in_use(resource, stem_of(name)) if resource and stem_of(name) != name else []
            return {**obj, "metadata": {**obj["metadata"], "name": in_use[-1]}} if in_use else obj

        return list(map(renamed, objects))
