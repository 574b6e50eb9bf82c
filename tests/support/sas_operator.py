"""A stand-in for what SAS's deployment operator does to a SASDeployment, written from its documented behaviour."""

from . import objects as o

API_VERSION = "orchestration.sas.com/v1alpha1"
CHECKSUM = "operator.sas.com/checksum"
CRD = o.crd("orchestration.sas.com", "SASDeployment", version="v1alpha1")  # as the real one: no status subresource

SKEW = [
    "While processing 'default', key 'A' in ConfigMap 'b' was defined by multiple components",
    "> run assess --namespace viya\n\n\n> run kubernetes-kubectl-server-version-alignment-check --namespace viya\n"
    "version difference between client (1.24.9) and server (1.34.3) exceeds the supported minor version skew of +/-1"
    "\n\nStep failed: kubectl and server version combination exceed the supported skew window\n\n"
    "Operation 'kubernetes-kubectl-server-version-alignment-check' failed\n\nOperation 'assess' failed",
    "Operation 'reconcile-once.deploy' failed",
]


def sas_deployment(version="2023.03"):
    spec = {"cadenceName": "lts", "cadenceVersion": version, "userContent": {"files": {"kustomization.yaml": "{}"}}}
    return o.obj(API_VERSION, "SASDeployment", "viya", {"annotations": {CHECKSUM: ""}}, spec=spec)


def set_state(space, state, messages=()):
    change = {"metadata": {"annotations": {CHECKSUM: "abc"}}, "status": {"state": state, "messages": list(messages)}}
    space.patch("sasdeployments", "viya", change, "orchestration")
