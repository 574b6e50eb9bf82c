"""What the build leaves in the deploy folder for the steps after it, which may run days later.

They deploy the manifests that are there, and build nothing. Beside those, a small record says what they were built
from, so that a build which no longer fits the variables or site-config is not deployed in silence.

Check mode writes no deploy folder. There, a private folder that ends with the play stands in for it.
"""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from ...module_utils._base import files
from ...module_utils._base.errors import ConvoyError
from ...module_utils._base.objects import Object
from ...module_utils._base.private_files import replace_text
from ...module_utils._base.words import some
from .._live.site import Live, resolve
from .._runs import Run
from .._settings.model import Settings
from .._settings.table import SETTINGS
from . import deploy_folder, manifest, operator
from .fit import key_of
from .installed import ViyaBuild
from .live_balancers import EXPOSED
from .planning import SAS_DEPLOYMENT_FILE, SITE_FILE, ViyaPlan

RECORD, FORMAT = ".convoy-build.json", 1
_BUILD_AGAIN = "Run the step viya_build, or the whole role."
# These say how to get at the site and how to go about the work, and not what is deployed.
_NOT_INPUTS = (
    "CONFIG",
    "TFSTATE",
    "KUBECONFIG",
    "kube_context",
    "BASE_DIR",
    "DEPLOY_DIR",
    "JUMP_SVR_",
    "folder_",
    "viya_wait_timeout",
    "viya_give_up_after",
    "viya_rehearse",
    "viya_backup_before_update",
)
_GROUPS = ("The run", "Viya")


@dataclass(frozen=True, repr=False)
class Handover:
    release: ViyaBuild
    storage: dict[str, str]  # of PostgreSQL, for its record in the cluster
    adopted: dict[str, str]  # the variables that the live site has decided
    exposed: list[Object]  # the built objects that may have a load balancer
    variables: dict[str, str]  # digests, by name
    site_config: dict[str, str]  # digests, by path


def in_play(run: Run) -> Path:
    run.in_play.mkdir(0o700, parents=True, exist_ok=True)
    return run.in_play


def leave(run: Run, plan: ViyaPlan, as_read: Settings) -> None:
    """`as_read` are the settings before the live site had its say, as the later steps will read them."""
    settings = run.settings
    adopted = {name: settings.values[name] for name in sorted(settings.adopted)}
    handover = Handover(
        release=plan.release,
        storage=plan.recipe.storage,
        adopted=adopted,
        exposed=[obj for obj in plan.built if key_of(obj) in EXPOSED],
        variables=_variables(as_read),
        site_config=_site_config(settings),
    )
    text = json.dumps({"format": FORMAT, **asdict(handover)}, indent=1) + "\n"
    replace_text(str(in_play(run) / RECORD), text)
    if run.check_mode:
        for name in (SITE_FILE, SAS_DEPLOYMENT_FILE, operator.manifest_file(settings)):
            if name in plan.files:
                replace_text(str(in_play(run) / Path(name).name), plan.files[name].decode())
    elif deploy_folder.differing(settings.deploy_dir, {RECORD: text.encode()}):
        try:
            replace_text(str(settings.deploy_dir / RECORD), text)
        except OSError as error:
            problem = f"Cannot write {RECORD} into the deploy folder {settings.deploy_dir}: {error.strerror}."
            raise ConvoyError(problem, "Correct that, or set another BASE_DIR.") from None


def take(run: Run) -> tuple[Run, Handover]:
    """Refuses a build that is out of date, and goes on with the settings that the build had."""
    settings = run.settings
    handover = _read(_place(run, RECORD))
    if paths := _differing(handover.site_config, _site_config(settings)):
        raise ConvoyError(f"Since the build in {settings.deploy_dir}, {some(paths)} changed.", _BUILD_AGAIN)
    if names := _differing(handover.variables, _variables(settings)):
        problem = f"The build in {settings.deploy_dir} was made with another {some(names)}."
        if "DEPLOY" in names:
            problem += " With DEPLOY false, a build is not fitted to what runs in the cluster."
        if "DEPLOY" in names or not (in_play(run) / RECORD).exists():
            raise ConvoyError(problem, _BUILD_AGAIN)
        # A variable may hold the time or a random value, and then differs from one task to the next.
        run.warnings.append(f"{problem} It is deployed as it was built.")
    release = settings.table.find(handover.release.version, handover.release.cadence)
    return run.at(resolve(settings, Live(settled=handover.adopted, release=release))), handover


def objects_of(run: Run, name: str) -> list[Object]:
    path = str(_place(run, name))
    if not os.path.exists(path):
        raise ConvoyError(f"The build has no {path}.", _BUILD_AGAIN)
    if objects := manifest.objects_in(files.read_text(path, "the built manifest"), path):
        return objects
    raise ConvoyError(f"{path} holds no objects.", _BUILD_AGAIN)


def _place(run: Run, name: str) -> Path:
    if run.check_mode and (stand_in := in_play(run) / Path(name).name).exists():
        return stand_in
    return run.settings.deploy_dir / name


def _read(path: Path) -> Handover:
    if not path.exists():
        raise ConvoyError(f"Nothing has been built in {path.parent} yet.", _BUILD_AGAIN)
    try:
        data = json.loads(files.read_text(str(path), "the record of the build"))
        if data.pop("format") == FORMAT:
            return Handover(**{**data, "release": ViyaBuild(*data["release"])})
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise ConvoyError(f"{path} is damaged, or of a later release of this collection.", _BUILD_AGAIN)


def _differing(before: dict[str, str], now: dict[str, str]) -> list[str]:
    return sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))


def _variables(settings: Settings) -> dict[str, str]:
    """Only those that are set, so that a later release of the collection may add others. A file counts by content."""
    digests = {}
    for name in sorted({*settings.given, "DEPLOY"}):
        setting, value = SETTINGS[name], settings.values[name]
        if setting.group in _GROUPS and not name.startswith(_NOT_INPUTS):
            is_file = setting.type == "path" and os.path.isfile(value) and os.access(value, os.R_OK)
            digests[name] = _digest(Path(value).read_bytes() if is_file else json.dumps(value, default=str).encode())
    return digests


def _site_config(settings: Settings) -> dict[str, str]:
    root = settings.deploy_dir
    found = []
    for folder, _folders, names in os.walk(root / "site-config"):
        found += [Path(folder, name) for name in names]
    return {
        str(path.relative_to(root)): _digest(path.read_bytes())
        for path in sorted(found)
        if path.is_file() and os.access(path, os.R_OK) and not path.name.startswith(".")
    }


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
