"""What a deploy must not do to a Viya that is installed. SAS's tools prune by themselves, so it is refused first."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.findings import Finding, failure, unknown, waivable
from ...module_utils._base.objects import Object, Ref, dig, entries, ref_of
from ...module_utils._base.words import count, some
from ...module_utils._cluster.cluster import Cluster
from ...module_utils._engine import holds_data
from ...module_utils._kube import managed_fields
from ...module_utils._kube.dependents import has_made, is_terminating
from ...module_utils._kube.kinds import CLAIM, STATEFUL_SET
from .._runs import Run
from .._settings.model import Settings
from . import deploy_folder, manifest, site_config, site_record
from .fit import key_of, name_of
from .installed import VIYA_LABEL
from .present import Present, look

DATA, SITE_CONFIG = "changes.data", "changes.site_config"
_LABEL, _, _VALUE = VIYA_LABEL.partition("=")


def dropped_data(built: list[Object], present: Present) -> Iterator[Finding]:
    """The claims and PostgreSQL clusters that an earlier build has brought, and that this one lacks."""
    staying = {key_of(obj) for obj in built if manifest.is_deployed(obj)}
    for live in present.objects:
        ref = ref_of(live)
        is_a_store = ref.type == CLAIM or ref.kind == "PostgresCluster"
        if not (is_a_store and _was_built(live, present.objects)) or key_of(live) in staying:
            continue
        cause = "It has left site-config or the assets"
        if ref.type != CLAIM:
            cause = "V4_CFG_POSTGRES_SERVERS no longer has it as an internal server, and no data is moved for you"
        yield waivable(
            failure(
                f"The build no longer has {name_of(live)}, and {holds_data(ref)}. {cause}.",
                f"Put it back. Or take it out of Viya's care, so that it stays: `{_release_command(ref)}`.",
            ),
            DATA,
        )


def _release_command(ref: Ref) -> str:
    return ref.kubectl("label", f"{_LABEL}- sas.com/admin-")


def _was_built(live: Object, others: list[Object]) -> bool:
    """The claims that a StatefulSet or an operator has made carry Viya's label too."""
    if dig(live, "metadata", "labels", _LABEL) != _VALUE or is_terminating(live):
        return False
    writers = {manager.name for manager in managed_fields.holders(live, ("spec", "accessModes"))}
    is_of_a_set = any(has_made(obj, ref_of(live)) for obj in others if ref_of(obj).type == STATEFUL_SET)
    return not (entries(live, "metadata", "ownerReferences") or is_of_a_set or "kube-controller-manager" in writers)


def dropped_site_config(cluster: Cluster, settings: Settings, present: Present) -> Iterator[Finding]:
    """A folder that has none of the files that the Viya was built from is the wrong one, or a new one."""
    root = settings.deploy_dir
    here, has_built_here = site_config.own_files(root), (root / "kustomization.yaml").exists()
    if present.sas_deployment:
        deployed = list(_deployed_files(present.sas_deployment))
    elif record := site_record.read(cluster, settings.NAMESPACE):
        deployed = record.site_config
    else:
        if not (here or has_built_here):
            problem = f"{root} has no site-config, and whether the Viya was built with one is not recorded."
            yield unknown(problem, "If it was, copy it there first.")._replace(id=SITE_CONFIG)
        return
    is_the_last_one = has_built_here and len(deployed) == 1 and (root / "site-config").is_dir()
    if not deployed or is_the_last_one or set(here) & set(deployed):
        return
    fix = "Correct BASE_DIR, or copy site-config there from where it was last deployed."
    if present.sas_deployment:
        fix = "Correct BASE_DIR, or get the files back with the playbook convoy.k8s.fetch_site_config."
    problem = f"{root} lacks all that the Viya in {settings.NAMESPACE} has from site-config, so this run would strip"
    yield waivable(failure(f"{problem} {count(len(deployed), 'file')}: {some(deployed)}.", fix), SITE_CONFIG)


def _deployed_files(sas_deployment: Object) -> dict[str, str]:
    files = dig(sas_deployment, "spec", "userContent", "files") or {}
    return {path: str(text) for path, text in sorted(files.items()) if site_config.is_own(path)}


def fetch_site_config(run: Run) -> Object:
    """Writes the user's own files from the live SASDeployment into the deploy folder. It replaces none."""
    settings = run.settings
    settings.require_sound(only=("NAMESPACE", "BASE_DIR", "DEPLOY_DIR", "CLUSTER_NAME"))
    with run.cluster() as cluster:
        live = look(cluster, settings).sas_deployment
    if live is None:
        raise ConvoyError(
            f"The namespace {settings.NAMESPACE} has no SASDeployment, which alone holds a copy of site-config.",
            "Check NAMESPACE, or copy site-config from where it was last deployed.",
        )
    root, deployed = settings.deploy_dir, _deployed_files(live)
    if outside := [path for path in deployed if ".." in PurePosixPath(path).parts]:
        raise ConvoyError(f"The SASDeployment has a file outside site-config: {some(outside)}.", "Correct it there.")
    lacking = {path: text.encode() for path, text in deployed.items() if not (root / path).exists()}
    differing = [
        path for path in deployed if path not in lacking and (root / path).read_bytes() != deployed[path].encode()
    ]
    if differing:
        run.warnings.append(f"{some(differing, 10)} in {root} differs from the deployed one, and stays as it is.")
    if lacking and not run.check_mode:
        deploy_folder.replace(root, lacking, (), list(lacking))
    if lacking:
        run.did(
            f"{root} {'would get' if run.check_mode else 'has'} {count(len(lacking), 'file')}: {some(lacking, 10)}."
        )
    return {"deploy_dir": str(root), "files": list(lacking)}
