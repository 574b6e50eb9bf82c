"""Short ways to write Kubernetes objects."""

IMAGE = "busybox:1"
RBAC = "rbac.authorization.k8s.io/v1"


def obj(api_version, kind, name, meta=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(meta or {})}, **fields}


def namespace(name, **meta):
    return obj("v1", "Namespace", name, meta)


def config_map(name="settings", meta=None, **data):
    return obj("v1", "ConfigMap", name, meta, data=data or {"key": "value"})


def secret(name="login", meta=None, **values):
    return obj("v1", "Secret", name, meta, stringData=values)


def account(name="app", *pull_secrets):
    return obj("v1", "ServiceAccount", name, imagePullSecrets=[{"name": one} for one in pull_secrets])


def service(name="web", **spec):
    return obj("v1", "Service", name, spec={"ports": [{"name": "http", "port": 80}], "selector": {"app": name}, **spec})


def claim(name="data", storage_class="missing", **spec):
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return obj("v1", "PersistentVolumeClaim", name, spec={"storageClassName": storage_class, **size, **spec})


def storage_class(name, provisioner="kubernetes.io/no-provisioner", **fields):
    return obj("storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner, **fields)


def pod_spec(script=None, pod=None, **container):
    command = {"command": ["sh", "-c", script]} if script else {}
    containers = [{"name": "main", "image": IMAGE, **command, **container}]
    return {"terminationGracePeriodSeconds": 1, "containers": containers, **(pod or {})}


def pod(name="reader", **settings):
    return obj("v1", "Pod", name, spec=pod_spec(**settings))


def _template(name, delay, exit_code, settings):
    hints = {"lab/delay": delay, "lab/exit-code": exit_code}  # for the simulated node
    annotations = {key: str(value) for key, value in hints.items() if value}
    meta = {"labels": {"app": name}, **({"annotations": annotations} if annotations else {})}
    return {"metadata": meta, "spec": pod_spec(**settings)}


def workload(kind, name, spec=None, delay=0, **settings):
    selector = {"matchLabels": {"app": name}}
    return obj(
        "apps/v1",
        kind,
        name,
        spec={"selector": selector, "template": _template(name, delay, 0, settings), **(spec or {})},
    )


def deployment(name="web", **settings):
    return workload("Deployment", name, **settings)


def job(name="migrate", spec=None, delay=0, exit_code=0, pod=None, **settings):
    template = _template(name, delay, exit_code, {"pod": {"restartPolicy": "Never", **(pod or {})}, **settings})
    return obj("batch/v1", "Job", name, spec={"backoffLimit": 0, "template": template, **(spec or {})})


def mounting(volume):
    """Settings for a Pod that mounts the volume at /data."""
    return {"volumeMounts": [{"name": "v", "mountPath": "/data"}], "pod": {"volumes": [{"name": "v", **volume}]}}


def autoscaler(name="web"):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
    return obj("autoscaling/v2", "HorizontalPodAutoscaler", name, spec={"scaleTargetRef": target, "maxReplicas": 9})


def crd(group, kind="Widget", status=False, scope="Namespaced", schema=None, version="v1"):
    plural = f"{kind.lower()}s"
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
        **({"subresources": {"status": {}}} if status else {}),
    }
    spec = {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": [served]}
    return obj("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)


def widget(group, name="w", meta=None, **spec):
    return obj(f"{group}/v1", "Widget", name, meta, spec=spec or {"size": 1})


def webhook(name, group, client_config):
    """Admits the widgets of a group."""
    hook = {
        "name": f"check.{group}",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 1,
        "clientConfig": client_config,
        "rules": [{"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["*"]}],
    }
    return obj("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, webhooks=[hook])


def broken_api(group):
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 10}
    backend = {"insecureSkipTLSVerify": True, "service": {"name": "none", "namespace": "default"}}
    return obj("apiregistration.k8s.io/v1", "APIService", f"v1.{group}", spec={**spec, **backend})
