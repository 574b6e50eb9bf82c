"""The environment in which a program finds a test cluster and cannot find any other."""

import os
import sys
from pathlib import Path

from .programs import client_programs

COLLECTIONS = Path(__file__).parents[2] / "collections"


def leads_elsewhere(name):
    return name.startswith(("K8S_AUTH_", "KUBE")) or name.lower().endswith("_proxy")


def environment_for(cluster):
    kept = {name: value for name, value in os.environ.items() if not leads_elsewhere(name)}
    return {
        **kept,
        "KUBECONFIG": str(cluster.kubeconfig),
        "KUBECACHEDIR": str(cluster.folder / "kubectl-cache"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), str(client_programs()), kept["PATH"]]),
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "PYTHONWARNINGS": "ignore:DSA is deprecated",  # ansible-core 2.19 with a newer cryptography
    }
