"""A stand-in for a SAS order: assets, licence and certificates, written for this project. Nothing in it is SAS's.

The assets are a real kustomize tree with the paths and object names that our overlays refer to. Each overlay
that would only be opaque to us leaves a ConfigMap or an annotation named after itself, so that tests can see it.
"""

import base64
import functools
import hashlib
import io
import json
import re
import sys
import tarfile
import time
import zipfile
from pathlib import Path

import yaml

from . import objects as o
from . import sas_chores
from .sas_operator import CRD

BUILD = "20260101.1767225600000"
REGISTRY_PASSWORD = "stand-in-registry-password"
IMAGES = {name: f"viya-4-x64_oci_linux_2-docker/{name}:1.0.0" for name in ("sas-orchestration", "sas-logon")}
NAME, COMPONENT = "app.kubernetes.io/name", "sas.com/component-name"
KINDS = {
    "viya.sas.com/v1alpha1": "CASDeployment",
    "postgres-operator.crunchydata.com/v1beta1": "PostgresCluster",
    "webinfdsvr.sas.com/v1beta1": "DataServer",
    "opendistro.sas.com/v1alpha1": "OpenDistroCluster",
}
_NETWORKS = (
    "projectcontour.io/httpproxy",
    "networking.k8s.io/ingress/nginx.ingress.kubernetes.io",
    "route.openshift.io/route",
)
_LOGON = {"service": {"name": "sas-logon-app", "port": {"name": "http"}}}
_DOORS = {
    "networking.k8s.io": o.obj("networking.k8s.io/v1", "Ingress", "sas-logon-app", spec={"defaultBackend": _LOGON}),
    "projectcontour.io": o.obj("projectcontour.io/v1", "HTTPProxy", "sas-logon-app", spec={}),
}
_MARKING_FOLDERS = [
    *(
        f"overlays/{name}"
        for name in (
            "update-checker",
            "cas-server/auto-resources",
            "crunchydata/postgres-operator",
            "cert-manager-issuer",
        )
    ),
    *(f"overlays/network/{network.split('/')[0]}" for network in _NETWORKS),
    "overlays/sas-workload-orchestrator-server/cluster-role",
    "overlays/extra-product",
]
_MARKING_COMPONENTS = [
    *(
        f"components/security/core/{name}"
        for name in ("base/full-stack-tls", "base/front-door-tls", "ingress-only-tls", "base/truststores-only")
    ),
    *(
        f"components/security/network/{network}/{mode}-tls"
        for network in _NETWORKS
        for mode in ("full-stack", "front-door")
    ),
]
_MARKING_TRANSFORMERS = [
    f"overlays/{name}.yaml"
    for name in (
        *("cas-server/auto-resources/remove-resources", "cas-server/require-cas-label"),
        *(
            "postgres/external-postgres/gcp-tls-transformer",
            "scaling/single-replica/transformer",
            "scaling/ha/enable-ha-transformer",
        ),
        "cert-manager-provided-ingress-certificate/ingress-annotation-transformer",
        *("internal-elasticsearch/internal-elasticsearch-transformer", "internal-elasticsearch/sysctl-transformer"),
        "sas-workload-orchestrator/enable-disable/sas-workload-orchestrator-disable-patch-transformer",
    )
]
READINESS = """
while grep -q . /state/failing; do
  echo "The check \\"sas-database-ready\\" failed - $(cat /state/failing)"; sleep 1
done
echo 'All checks passed. Marking as ready.'; touch /tmp/ready; trap exit TERM; sleep 3600 & wait
"""


def mark(path):
    return re.sub(r"[^a-z0-9]+", "-", path.removesuffix(".yaml"))[-60:].strip("-")


def _phase(phase, *objects):
    for obj in objects:
        obj["metadata"].setdefault("labels", {})["sas.com/admin"] = phase
    return list(objects)


def _kustomization(folder, *objects, kind="Kustomization", **fields):
    version = "v1alpha1" if kind == "Component" else "v1beta1"
    head = {"apiVersion": f"kustomize.config.k8s.io/{version}", "kind": kind}
    return {
        f"{folder}/kustomization.yaml": [{**head, "resources": ["objects.yaml"], **fields}],
        f"{folder}/objects.yaml": objects,
    }


def _patch(name, target, *operations):
    return o.obj("builtin", "PatchTransformer", name, target=target, patch=json.dumps(operations))


def _generated(kind, name, *literals, **fields):
    return o.obj("builtin", f"{kind}Generator", name, literals=list(literals), **fields)


def _stateful(name, claims=True):
    template = [{"metadata": {"name": "data"}, "spec": o.claim()["spec"]}] if claims else None
    obj = o.workload(
        "StatefulSet",
        name,
        spec={"replicas": 0, "serviceName": name, **({"volumeClaimTemplates": template} if claims else {})},
    )
    obj["metadata"]["annotations"] = {COMPONENT: name}
    return obj


def _crd(api_version, kind, version):
    group, served = api_version.split("/")
    crd = o.crd(group, kind, version=served)
    crd["metadata"]["annotations"] = {
        "sas.com/SAS_CADENCE_VERSION": version,
        "sas.com/SAS_BASE_CADENCE_VERSION": version,
    }
    return crd


def _base(cadence, version, build):
    readiness = o.deployment(
        "sas-readiness",
        script=READINESS,
        readinessProbe={"exec": {"command": ["test", "-e", "/tmp/ready"]}, "periodSeconds": 1},
        volumeMounts=[{"name": "state", "mountPath": "/state"}],
        pod={"volumes": [{"name": "state", "configMap": {"name": "stand-in-state", "optional": True}}]},
    )
    for meta in (readiness["metadata"], readiness["spec"]["template"]["metadata"]):
        meta["labels"] = {**meta.get("labels", {}), NAME: "sas-readiness"}
    apart = [{"weight": 1, "podAffinityTerm": {"topologyKey": "kubernetes.io/hostname"}}]
    logon = o.deployment(
        "sas-logon",
        envFrom=[{"configMapRef": {"name": name}} for name in ("sas-shared-config", "sas-certframe-user-config")],
        pod={
            "affinity": {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": apart}},
            "imagePullSecrets": [{"name": "sas-image-pull-secrets"}],
        },
    )
    logon["metadata"]["labels"] = {"workload.sas.com/class": "stateless"}
    launcher = {"labels": {"sas.com/template-intent": "sas-launcher"}, "annotations": {"stand-in": "true"}}
    chore = o.job(script="true", pod={"schedulingGates": [{"name": sas_chores.GATE}]})["spec"]
    schedule = {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": {"spec": chore}}
    record = {
        f"SAS_CADENCE_{key}": value for key, value in {"NAME": cadence, "VERSION": version, "RELEASE": build}.items()
    }
    objects = [
        *_phase("cluster-api", *(_crd(api_version, kind, version) for api_version, kind in KINDS.items())),
        *_phase("cluster-wide", o.account("sas-default"), o.obj(o.RBAC, "ClusterRole", "sas-stand-in", rules=[])),
        *_phase(
            "cluster-local",
            o.claim("sas-common-files"),
            o.config_map("marks"),
            o.secret("sas-certframe-token", token="t"),
        ),
        *_phase(
            "cluster-local",
            o.config_map(
                "sas-deployment-metadata", {"labels": {"orchestration.sas.com/lifecycle": "metadata"}}, **record
            ),
        ),
        *_phase(
            "cluster-local",
            o.obj(
                "v1",
                "PodTemplate",
                "sas-compute-job-config",
                launcher,
                template={"spec": o.pod_spec(volumeMounts=[], pod={"volumes": []})},
            ),
        ),
        *_phase(
            "namespace",
            readiness,
            logon,
            *(o.obj("batch/v1", "CronJob", name, spec=schedule) for name in sas_chores.CRON_JOBS),
        ),
        *_phase("namespace", *map(_stateful, ("sas-rabbitmq-server", "sas-consul-server", "sas-redis-server"))),
        *_phase(
            "namespace",
            *(
                _stateful(n, False)
                for n in ("sas-workload-orchestrator", "sas-data-agent-server-colocated", "sas-consul")
            ),
        ),
        *_phase("none", o.job("sas-repair-job")),
    ]
    maps = (
        "sas-shared-config",
        "ingress-input",
        "input",
        "sas-certframe-user-config",
        "sas-customer-provided-ca-certificates",
    )
    login = ("username=stand-in-user", f"password={REGISTRY_PASSWORD}")
    return {
        **_kustomization("base", *objects, generators=["secrets.yaml", "configmaps.yaml"]),
        "base/configmaps.yaml": [_generated("ConfigMap", name, "SHIPPED=1") for name in maps],
        "base/secrets.yaml": [
            _generated("Secret", "sas-license", "SAS_LICENSE=none", type="sas.com/license"),
            _generated("Secret", "sas-consul-config", "SHIPPED=1"),
            _generated(
                "Secret", "sas-image-pull-secrets", ".dockerconfigjson={}", type="kubernetes.io/dockerconfigjson"
            ),
            _generated("Secret", "sas-lifecycle-image", *login),
        ],
    }


def _custom(kind, name, spec, labels=None):
    api_version = next(key for key, value in KINDS.items() if value == kind)
    return _phase(
        "namespace",
        o.obj(api_version, kind, name, {"labels": labels or {}, "annotations": {"stand-in": "true"}}, spec=spec),
    )


def _overlays():
    files = {}
    for folder in (*_MARKING_FOLDERS, *_MARKING_COMPONENTS):
        kind = "Component" if folder in _MARKING_COMPONENTS else "Kustomization"
        files |= _kustomization(folder, *_phase("cluster-local", o.config_map(mark(folder))), kind=kind)
    for group, door in _DOORS.items():
        files[f"overlays/network/{group}/objects.yaml"] += tuple(_phase("namespace", door))
    for path in _MARKING_TRANSFORMERS:
        files[path] = [
            _patch(
                mark(path),
                {"kind": "ConfigMap", "name": "marks"},
                {"op": "add", "path": f"/data/{mark(path)}", "value": "1"},
            )
        ]
    containers = [
        {"name": name, "resources": {"requests": {}}, "volumeMounts": []} for name in ("cas", "backup", "consul")
    ]
    cas = {"controllerTemplate": {"spec": {"containers": containers, "volumes": []}}}
    files |= _kustomization(
        "overlays/cas-server", *_custom("CASDeployment", "default", cas, {"sas.com/cas-server-default": "true"})
    )
    sidecar = {
        "op": "add",
        "path": "/spec/controllerTemplate/spec/containers/-",
        "value": {"name": "sssd", "volumeMounts": []},
    }
    files["overlays/cas-server/cas-sssd-sidecar.yaml"] = [_patch("sssd-sidecar", {"kind": "CASDeployment"}, sidecar)]
    search = {"nodes": [], "template": {"spec": {"affinity": {"nodeAffinity": {"shipped": True}}}}}
    files |= _kustomization("overlays/internal-elasticsearch", *_custom("OpenDistroCluster", "sas-opendistro", search))
    role = _phase("cluster-wide", o.obj(o.RBAC, "ClusterRole", "sas-workload-orchestrator", rules=[]))
    files |= _kustomization("overlays/sas-workload-orchestrator/cluster-role", *role)
    for name in ("platform-postgres", "cds-postgres"):
        server = {"databases": [{}], "registrations": [{}], "users": [{"credentials": {}}]}
        files |= _kustomization(f"overlays/postgres/{name}", *_custom("DataServer", f"sas-{name}", server))
        backups = {"pgbackrest": {"repos": [{"name": "repo1", "volume": {"volumeClaimSpec": {"resources": {}}}}]}}
        cluster = _custom(
            "PostgresCluster",
            f"sas-crunchy-{name}",
            {"instances": [{"name": "00", "dataVolumeClaimSpec": {"resources": {}}}], "backups": backups},
        )
        files |= _kustomization(f"components/crunchydata/internal-{name}", *cluster, kind="Component")
    pod = "/spec/template/spec"
    runnable = [
        {"op": "add", "path": f"{pod}/securityContext/runAsUser", "value": 1},
        {"op": "add", "path": f"{pod}/containers/0/command", "value": ["true"]},
    ]
    files["overlays/required/kustomizeconfig.yaml"] = [
        {
            "nameReference": [
                {
                    "kind": "Secret",
                    "fieldSpecs": [{"kind": "DataServer", "path": "spec/users/credentials/input/secretRef/name"}],
                }
            ]
        }
    ]
    files["overlays/required/transformers.yaml"] = [
        o.obj(
            "builtin",
            "LabelTransformer",
            "labels",
            labels={"sas.com/deployment": "sas-viya"},
            fieldSpecs=[{"path": "metadata/labels", "create": True}],
        ),
        o.obj(
            "builtin",
            "ImageTagTransformer",
            "certframe",
            imageTag={"name": "sas-certframe", "newName": "busybox", "newTag": "1"},
        ),
        _patch("certframe-runs", {"kind": "Job", "name": "sas-create-openssl-ingress-certificate"}, *runnable),
    ]
    mirror = {"name": "busybox", "newName": "{{ MIRROR-HOST }}/busybox"}
    return {
        **files,
        "examples/mirror/mirror.yaml": [o.obj("builtin", "ImageTagTransformer", "mirror", imageTag=mirror)],
    }


def _operator():
    name, folder = "sas-deployment-operator", "examples/deployment-operator/deploy"
    deployment = o.deployment(name, env=[{"name": "WATCH_NAMESPACE", "value": "own"}], pod={"serviceAccountName": name})
    binding = o.obj(
        o.RBAC,
        "ClusterRoleBinding",
        name,
        roleRef={"kind": "ClusterRole", "name": name},
        subjects=[{"kind": "ServiceAccount", "name": name}],
    )
    own = [o.account(name), o.obj(o.RBAC, "ClusterRole", name, rules=[]), binding, deployment]
    for obj in own:
        obj["metadata"]["labels"] = {NAME: name}
    blanks = {"/metadata/name": "{{ NAME-OF-CLUSTERROLEBINDING }}", "/subjects/0/namespace": "{{ NAME-OF-NAMESPACE }}"}
    everywhere = {"op": "add", "path": "/spec/template/spec/containers/0/env/0/value", "value": ""}
    return {
        **_kustomization(f"{folder}/operator-base", CRD, *own),
        f"{folder}/site-config/transformer.yaml": [
            _patch(
                "binding",
                {"kind": "ClusterRoleBinding"},
                *({"op": "add", "path": path, "value": value} for path, value in blanks.items()),
            )
        ],
        f"{folder}/site-config/cluster-wide-transformer.yaml": [
            _patch("everywhere", {"kind": "Deployment"}, everywhere)
        ],
    }


@functools.cache
def asset_files(cadence="lts", version="2026.03", build=BUILD):
    described = {
        ".orchestration/cadence.yaml": [
            o.obj(
                "orchestration.sas.com/v1",
                "Cadence",
                "cadence",
                spec={"name": cadence, "version": version, "release": build},
            )
        ],
        ".orchestration/images.yaml": [o.obj("orchestration.sas.com/v1", "Images", "images", spec={"images": IMAGES})],
    }
    documents = {**described, **_base(cadence, version, build), **_overlays(), **_operator()}
    files = {
        path: yaml.dump_all(json.loads(json.dumps(docs)), Dumper=yaml.CSafeDumper, width=10**6).encode()
        for path, docs in documents.items()
    }
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {path}\n" for path, data in files.items())
    return {**files, "checksums.txt": f"# Cadence Name:   {cadence}\n{sums}".encode()}


def archive(files, extra_members=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as packed:
        for path, data in files.items():
            member = tarfile.TarInfo(f"sas-bases/{path}")
            member.size, member.mode = len(data), 0o444
            packed.addfile(member, io.BytesIO(data))
        for member in extra_members:
            packed.addfile(member)
    return buffer.getvalue()


def licence(days=365, note="a stand-in"):
    claims = {"note": note, **({"exp": int(time.time()) // 86400 * 86400 + days * 86400} if days else {})}
    return (
        ".".join(
            base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")
            for part in ({"alg": "none"}, claims, "x")
        )
        + "\n"
    )


def certificates():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        packed.writestr("entitlement-certificates/entitlement_certificate.pem", "stand-in entitlement\n")
        packed.writestr("ca-certificates/SAS_CA_Certificate.pem", "stand-in authority\n")
    return buffer.getvalue()


def save_order(folder, **release):
    """Writes the three files, and returns the variables that name them."""
    folder.mkdir(parents=True, exist_ok=True)
    content = {
        "DEPLOYMENT_ASSETS": archive(asset_files(**release)),
        "LICENSE": licence().encode(),
        "CERTS": certificates(),
    }
    for name, data in content.items():
        (folder / name.lower()).write_bytes(data)
    return {f"V4_CFG_{name}": str(folder / name.lower()) for name in content}


if __name__ == "__main__":  # FOLDER [CADENCE VERSION]
    print(json.dumps(save_order(Path(sys.argv[1]), **dict(zip(("cadence", "version"), sys.argv[2:], strict=False)))))
