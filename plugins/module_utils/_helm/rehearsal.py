"""`rehearse` for one release: its changed objects go through the dry run and the checks of k8s_batch_apply."""

from __future__ import annotations

from dataclasses import replace

from .._base.errors import ConvoyError
from .._base.objects import Object, new_object
from .._base.words import some
from .._batch.kinds import NAMESPACES, stage_of
from .._batch.model import Action
from .._batch.rehearse.rehearsal import examine
from .._cluster.errors import ApiError
from . import hooks
from .scene import Scene
from .writing import ObjectWriter, as_sent, stamped


def rehearse(scene: Scene, rendered: list[Object], crds: list[Object], verb: str, helm_applies: bool) -> None:
    """Raises if it cannot work. `rendered` has the hooks, and `crds` are applied before it."""
    release = scene.release
    events = set() if release.disable_hook else {f"pre-{verb}", f"post-{verb}"}
    running = [obj for obj in rendered if events.intersection(hooks.events_of(obj))]
    assumed = scene.items([*_new_namespace(scene), *running])
    for item in assumed:  # Helm deletes a hook before it creates it, so a dry run would say nothing of it
        item.action = Action.CREATED
        item.live = item.written = as_sent(item, item.document.body).document.body
    definitions = [as_sent(item, item.document.body) for item in scene.items(crds)]
    objects = scene.items(hooks.without_hooks(rendered))
    tried = [as_sent(item, stamped(item.document.body, release)) for item in objects]
    items = [*assumed, *definitions, *tried]
    writer = ObjectWriter(scene, items)
    writer.rehearse_all(definitions)
    writer.rehearse_all(sorted(tried, key=lambda item: stage_of(item.ref)), helm_applies)
    examine(scene.cluster, items)
    by_text: dict[str, list[str]] = {}
    for item in items:
        for text in item.warnings:
            by_text.setdefault(text, []).append(str(item.ref))
    for text, names in by_text.items():
        scene.warn(scene.helm.without_values(f"{some(names, 2)}: {text}", release))
    causes = [cause for item in items if item.troubled for cause in item.causes]
    if causes:
        said = [replace(cause, text=scene.helm.without_values(cause.text, release)) for cause in dict.fromkeys(causes)]
        scene.note(objections=tuple(said))
        raise ConvoyError(
            f"The rehearsal of Release {release} has failed, so it was not written.",
            "Mend the causes that follow, and run again.",
        )


def _new_namespace(scene: Scene) -> list[Object]:
    name = scene.release.namespace
    try:
        return [] if scene.cluster.client.find(NAMESPACES.path(name=name)) else [new_object("v1", "Namespace", name)]
    except ApiError:
        return []  # this user may not look, and so is hardly the one to create it
