"""Runs ansible-test sanity on a copy, laid out as it insists: python -m support.sanity offline|full [OPTION...]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from ansible.release import __version__

from .export import export

# The others begin by downloading pip from a host of the Ansible project.
OFFLINE = [
    "action-plugin-docs",
    "compile",
    "empty-init",
    "ignores",
    "line-endings",
    "no-assert",
    "no-get-exception",
    "no-illegal-filenames",
    "no-smart-quotes",
    "replace-urlopen",
    "shebang",
    "symlinks",
    "use-argspec-type-path",
    "use-compat-six",
]
OPTIONS = {"offline": ["--local", *(f"--test={name}" for name in OFFLINE)], "full": ["--venv"]}
# These take wait_rules[].message for a top-level option of that name, which Ansible reserves.
EXEMPT = [
    f"plugins/modules/{module}.py validate-modules:{code}"
    for module in ("helm_batch", "k8s_batch_apply", "k8s_batch_wait", "stack", "stack_info")
    for code in ("invalid-argument-name", "nonexistent-parameter-documented")
]

with tempfile.TemporaryDirectory() as folder:
    copy = export(Path(folder, "ansible_collections/convoy/k8s"), without=["collections"])
    (copy / "tests/sanity").mkdir()
    (copy / f"tests/sanity/ignore-{'.'.join(__version__.split('.')[:2])}.txt").write_text("\n".join(EXEMPT) + "\n")
    shipped = ["changelogs/", "docs/", "meta/", "playbooks/", "plugins/", "roles/"]
    python = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    sys.exit(
        subprocess.call(["ansible-test", "sanity", python, *OPTIONS[sys.argv[1]], *sys.argv[2:], *shipped], cwd=copy)
    )
