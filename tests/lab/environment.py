"""The environment in which a program finds a test cluster and cannot find any other."""

import os
import sys
from pathlib import Path

from .helm_home import used_helm_home
from .programs import client_programs

COLLECTIONS = Path(__file__).parents[2] / "collections"
NO_REAL_AWS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}
# As the Makefile sets them. With these helm and kubectl start in three quarters of the time.
GO_SETTINGS = {name: os.environ[name] for name in ("GOGC", "GOMAXPROCS") if name in os.environ}


def leads_elsewhere(name):
    return name.startswith(("K8S_AUTH_", "KUBE", "AWS_", "HELM_")) or name.lower().endswith("_proxy")


def environment_for(cluster):
    kept = {name: value for name, value in os.environ.items() if not leads_elsewhere(name)}
    return {
        **kept,
        **NO_REAL_AWS,
        **used_helm_home(cluster.folder / "helm"),
        "KUBECONFIG": str(cluster.kubeconfig),
        "KUBECACHEDIR": str(cluster.folder / "kubectl-cache"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), str(client_programs()), kept["PATH"]]),
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "PYTHONWARNINGS": "ignore:DSA is deprecated",  # ansible-core 2.19 with a newer cryptography
    }
