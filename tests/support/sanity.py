"""Runs ansible-test sanity on a copy in the layout that it insists on: python -m support.sanity offline|full"""

import subprocess
import sys
import tempfile
from pathlib import Path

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

with tempfile.TemporaryDirectory() as folder:
    copy = export(Path(folder, "ansible_collections/convoy/k8s"), without=["collections"])
    shipped = ["changelogs/", "docs/", "meta/", "playbooks/", "plugins/", "roles/"]
    python = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    sys.exit(subprocess.call(["ansible-test", "sanity", python, *OPTIONS[sys.argv[1]], *shipped], cwd=copy))
