"""Writes docs/reference/variables.md, the roles' argument specs and the settings' types from the settings table."""

import itertools
import json
import re
import textwrap

import yaml

from ansible_collections.convoy.k8s.plugins.plugin_utils._settings import table

from .shared import ROOT

HEAD = """# Variables

<!-- Written by `make docs` from plugins/plugin_utils/_settings/table.py. -->

From strongest to weakest: extra vars, what is passed to the role, the Terraform state in `TFSTATE`, the `CONFIG` file,
ordinary Ansible variables, defaults. Unless one of the first two decides, sources that disagree on `NAMESPACE`,
`KUBECONFIG`, `kube_context` or `CLUSTER_NAME` are refused. So is an empty value for one of those, or for another
namespace, a version of a chart or of Viya, `CONFIG`, `TFSTATE`, `BASE_DIR` or `DEPLOY_DIR`; null means "not set".

Mappings merge at every depth. Your own `V4_CFG_INGRESS_MODE`, `JUMP_SVR_HOST`, `V4_CFG_POSTGRES_SERVERS` and
`EBS_CSI_DRIVER_TAGS` win over the state's, and its NAT and Pod addresses are added to `LOADBALANCER_SOURCE_RANGES`.

Where a variable is not set, a site that exists keeps what it has; see [the rules](../from-viya4-deployment.md).

In `CONFIG`, versions need no quotes, and values may be templates, `!vault` or `!unsafe`. A secret is evaluated only if
all of it is one reference, such as `{{ vault_password }}` or `{{ lookup('env', 'PASSWORD') }}`, and fails if that is
undefined or empty. Tag a secret `!unsafe` if its braces are text. A template sees Ansible's variables, the file's own,
the defaults below, and of the facts `ansible_env`, `ansible_user_dir` and `ansible_user_id`.
"""


MARK = "  # The rest is written by `make docs`.\n"
ENTRY = {
    "short_description": "Check the variables, and do nothing else",
    "description": [
        "These are the variables of every entry point. Each may be an extra var, an Ansible variable, or a key in the "
        "file C(CONFIG).",
        "They are listed here and not under C(main), since Ansible would evaluate them there before each run, even "
        "those that it does not use.",
        "The role converts and checks each value itself, and takes more forms than Ansible would, null among them; "
        "so each has the type C(raw). It is text unless its description says otherwise.",
    ],
}
KINDS = {"bool": "True or false", "int": "A whole number", "list": "A list", "cidrs": "A list", "dict": "A mapping"}
SERVER_KEYS = "Keys of a server in V4_CFG_POSTGRES_SERVERS"
ATTRIBUTES_HEAD = '''"""The type of each variable, for mypy and for editors. Written by `make docs` from table.py."""

from __future__ import annotations

from typing import Any


class Variables:
    """Text that is not set is empty."""
'''
PYTHON_TYPES = {
    "bool": "bool",
    "int": "int",
    "list": "list[Any]",
    "cidrs": "list[str]",
    "dict": "dict[str, Any]",
    "annotations": "dict[str, str]",
}


def _default(row):
    return "" if row.default in (None, "", [], {}) else json.dumps(row.default).strip('"')


def _meaning(row, code):
    return ". ".join(
        filter(
            None,
            [
                row.about,
                "One of " * bool(row.choices) + ", ".join(map(code.format, row.choices)),
                "Secret" * row.secret,
            ],
        )
    )


def _groups(settings):
    return [(title, list(rows)) for title, rows in itertools.groupby(settings, lambda row: row.group)]


def _page():
    lines = []
    for title, rows in (*_groups(table.SETTINGS.values()), (SERVER_KEYS, table.POSTGRES_KEYS.values())):
        lines.append(f"\n## {title}\n\n| Name | Default | Meaning |\n|---|---|---|")
        lines += (f"| `{r.name}` | {_default(r) and f'`{_default(r)}`'} | {_meaning(r, '`{}`')} |" for r in rows)
    return HEAD + "\n".join(lines) + "\n"


def _code(text):
    return re.sub(r"`([^`]+)`", r"V(\1)", text)


def _option(row):
    """Choices are only described: 1.0 took them in any case, and under other names."""
    meaning = ". ".join(
        filter(None, [_code(_meaning(row, "V({})")), KINDS.get(row.type.replace("annotations", "dict"))])
    )
    default = {"default": row.default} if _default(row) else {}
    return {"description": f"{meaning}.", "type": "raw", **default}


def _role(path):
    role, text = path.parts[-3], path.read_text()
    rows = [row for row in table.SETTINGS.values() if role in row.parts]
    # Ansible would evaluate these as templates, and show them in its errors.
    secret = [row for row in rows if row.secret or row.name == table.SERVERS]
    lines = [f"C({row.name}). {_code(row.about)}." for row in secret]
    if secret:
        lines.insert(0, "These hold secrets, and so are not among the options.")
        keys = (f"C({key})" for key in table.POSTGRES_KEYS)
        lines.append(f"A server in C({table.SERVERS}) takes {', '.join(keys)}; see C(docs/reference/variables.md).")
    options = {row.name: _option(row) for row in rows if row not in secret}
    entry = {**ENTRY, "description": [*ENTRY["description"], *lines], "options": options}
    listed = yaml.dump({"variables": entry}, Dumper=_Indented, width=110, sort_keys=False)
    return text[: text.index(MARK)] + MARK + textwrap.indent(listed, "  ")


class _Indented(yaml.SafeDumper):
    """As ansible-lint wants lists."""

    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)


def _attributes():
    lines = [ATTRIBUTES_HEAD]
    for title, rows in _groups(table.SETTINGS.values()):
        lines.append(f"\n    # {title}\n")
        for row in rows:
            kind = "str" if row.is_text else PYTHON_TYPES[row.type]
            is_optional = row.default is None and not row.is_text and row.name != "V4_CFG_TLS_DURATION"  # derived
            lines.append(f"    {row.name}: {kind}{' | None' * is_optional}\n")
    return "".join(lines)


def files():
    roles = {path: _role(path) for path in (ROOT / f"roles/{role}/meta/argument_specs.yml" for role in table.BOTH)}
    return {
        ROOT / "docs/reference/variables.md": _page(),
        ROOT / "plugins/plugin_utils/_settings/variables.py": _attributes(),
        **roles,
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
