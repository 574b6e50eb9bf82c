"""Works out all that a run will write, to the deploy folder and to the cluster.

Making the plan writes to neither, so the preflight and check mode make the very plan that a real run makes.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass, field, replace

from ...module_utils._base.findings import Finding
from ...module_utils._base.objects import Object
from ...module_utils._base.yaml_writer import dump
from .._settings.model import Settings
from .._versions import compatibility
from . import as_found, earlier_files, kustomization, manifest, operator, phases, sas_deployment
from .assets import TOP
from .download import Order
from .installed import ViyaBuild
from .present import Present
from .recipe import Recipe

SITE_FILE, SAS_DEPLOYMENT_FILE = "site.yaml", "sasdeployment.yaml"


@dataclass(repr=False)
class ViyaPlan:
    recipe: Recipe
    composed: kustomization.Kustomization
    text: str  # what kustomize has built
    findings: list[Finding] = field(default_factory=list)  # on how it fits the live Viya
    files: dict[str, bytes] = field(default_factory=dict)  # our part of the deploy folder
    objects: list[Object] = field(default_factory=list)  # the SASDeployment and its Secrets
    operator: str = ""

    @functools.cached_property
    def built(self) -> list[Object]:
        return manifest.objects_in(self.text)

    @property
    def release(self) -> ViyaBuild:
        return ViyaBuild.of(self.recipe.assets)


def plan_for(settings: Settings, order: Order, present: Present) -> ViyaPlan:
    plan = _fitted(settings, order, present)
    recipe, method = plan.recipe, settings.viya_method
    bases = {f"{TOP}/{path}": data for path, data in order.assets.files.items()}
    plan.files = {**bases, **plan.composed.generated, SITE_FILE: plan.text.encode()}
    if method == "apply":
        phases.in_phases(plan.built)  # refuses a label that is no phase
    else:
        name = present.sas_deployment["metadata"]["name"] if present.sas_deployment else sas_deployment.USUAL_NAME
        opt_in = compatibility.judge(recipe.release, present.minor, settings.table).annotations if present.minor else ()
        plan.objects = sas_deployment.objects_for(recipe, plan.composed, order.entitlement, name, dict(opt_in))
        plan.files[SAS_DEPLOYMENT_FILE] = dump(*plan.objects).encode()
    if method == "operator":
        its_files, plan.operator = operator.operator_files(recipe)
        plan.files.update(its_files)
    return plan


def _fitted(settings: Settings, order: Order, present: Present) -> ViyaPlan:
    """Only a build tells what the user's transformers do. So it takes a second one to keep what is live."""
    recipe = Recipe(
        settings,
        order.assets,
        order.licence,
        present.frozen,
        earlier=present.files if settings.DEPLOY else earlier_files.in_folder(settings),
        is_update=present.release is not None and present.release.build != order.assets.build,
    )
    plan = _built(recipe)
    if not settings.DEPLOY:
        return plan
    fit = as_found.fit(recipe, plan.built, present.objects)
    if fit.patches:
        plan = _built(replace(recipe, as_found=tuple(fit.patches)))
    plan.findings = fit.findings
    return plan


def _built(recipe: Recipe) -> ViyaPlan:
    composed = kustomization.compose(recipe)
    return ViyaPlan(recipe, composed, kustomization.build_viya(recipe, composed))
