"""What changes in a release, as it may be shown."""

from __future__ import annotations

from .._base import paths
from .._base.objects import Object, ref_of
from .._batch.secrets import masked
from .releases import Release


def release_diff(release: Release, *sides: tuple[tuple[str, str], Object, list[Object]] | None) -> Object:
    """Values are secret, and so is whatever they are rendered into. Only the names of what changes are shown."""
    values = [side[1] if side else {} for side in sides]
    objects = [{str(ref_of(obj)): obj for obj in side[2]} if side else {} for side in sides]
    shown: Object = {"before_header": f"release {release}", "after_header": f"release {release}"}
    for index, (word, side) in enumerate(zip(("before", "after"), sides)):
        changed = {
            name: list(map(paths.render, paths.differences(objects[0].get(name, obj), obj)))
            for name, obj in objects[index].items()
        }
        listed = [f"{name}: {', '.join(fields)} changed" if fields else name for name, fields in changed.items()]
        shown[word] = (
            {"chart": " ".join(side[0]), "values": masked(values[index], values[1 - index], word), "objects": listed}
            if side
            else {}
        )
    return shown
