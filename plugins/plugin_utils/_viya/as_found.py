"""Compares a build with the live Viya where a change cannot be made, or costs an address.

Where only a default differs, a patch keeps the live value. Where the user asks for what cannot be, it is refused.
"""

from __future__ import annotations

from ...module_utils._base.objects import Object
from .._live import class_users
from . import installed
from .fit import Fit, key_of
from .live_balancers import EXPOSED, Balancers
from .live_claims import Claims
from .recipe import Recipe


def fit(recipe: Recipe, built: list[Object], live_objects: list[Object]) -> Fit:
    live = {key_of(obj): obj for obj in live_objects}
    claims = Claims(recipe)
    exposed = Balancers(recipe, live.get(("ConfigMap", installed.BUILD_INFO)))
    for obj in built:
        key = key_of(obj)
        if key in live and any(class_users.claim_specs(obj)):
            claims.compare(obj, live[key])
        elif key in EXPOSED and recipe.settings.values[EXPOSED[key]]:
            exposed.compare(obj, live.get(key))
    first, second = claims.result(), exposed.result()
    return Fit([*first.patches, *second.patches], [*first.findings, *second.findings])
