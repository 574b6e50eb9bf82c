"""Prints docs/variables.md from the settings table."""

import itertools
import json

from ansible_collections.convoy.k8s.plugins.plugin_utils._settings import table

HEAD = """# Variables

<!-- Written by `make docs` from plugins/plugin_utils/_settings/table.py. -->

From strongest to weakest: extra vars, the Terraform state in `TFSTATE`, the `CONFIG` file, ordinary Ansible variables,
defaults. Mappings merge at every depth. Your own `V4_CFG_INGRESS_MODE`, `JUMP_SVR_HOST`, `V4_CFG_POSTGRES_SERVERS` and
`EBS_CSI_DRIVER_TAGS` win over the state's, and its NAT and Pod addresses are added to `LOADBALANCER_SOURCE_RANGES`.

In `CONFIG`, versions need no quotes, and values may be templates, `!vault` or `!unsafe`. A secret there is always taken
as written. As an Ansible variable, a secret is evaluated only if all of it is one `{{ reference }}`.
"""


def _rows(title, settings):
    yield f"\n## {title}\n\n| Name | Default | Meaning |\n|---|---|---|"
    for row in settings:
        default = "" if row.default in (None, "", [], {}) else f"`{json.dumps(row.default).strip(chr(34))}`"
        notes = [row.about, ", ".join(f"`{choice}`" for choice in row.choices), "Secret" * row.secret]
        yield f"| `{row.name}` | {default} | {'. '.join(filter(None, notes))} |"


def page():
    groups = itertools.groupby(table.SETTINGS.values(), lambda row: row.group)
    lines = [line for title, rows in groups for line in _rows(title, rows)]
    lines += _rows("Keys of a server in V4_CFG_POSTGRES_SERVERS", table.POSTGRES_KEYS.values())
    return HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
