"""The benchmark's definitions. They are generated; none comes from SAS."""

import random

import yaml

from support import objects as o


def plain(count):
    """Objects that are ready once they exist, so that only the tool and the server are measured."""
    makers = (
        lambda name: o.config_map(name, text="x" * 200, more="z"),
        lambda name: o.obj("v1", "Secret", name, data={"key": "dmFsdWU="}),
        lambda name: o.obj("v1", "ServiceAccount", name, automountServiceAccountToken=False),
        lambda name: o.obj(o.RBAC, "Role", name, rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]),
        lambda name: o.service(name, clusterIP="None"),
    )
    return [makers[n % len(makers)](f"object-{n}") for n in range(count)]


def with_deployments(count):
    """A fifth are Deployments with no replicas: the controllers work on them, and no Pod is awaited."""
    idle = [o.deployment(f"idle-{n}", spec={"replicas": 0}) for n in range(count // 5)]
    return [*plain(count - len(idle)), *idle]


def viya_shaped(services=150):
    """Eight objects and about 23 kB for each service, in the proportions of a Viya manifest."""
    return [obj for n in range(services) for obj in _service(f"app-{n}")]


def _service(name):
    labels = {f"example.com/label-{n}": name for n in range(4)}
    env = [{"name": f"SETTING_{n}", "value": f"value-{n}-" + "v" * 30} for n in range(60)]
    env.append({"name": "POD", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}})
    deployment = o.deployment(
        name,
        spec={"replicas": 1},
        env=env,
        envFrom=[{"configMapRef": {"name": name}}],
        ports=[{"name": "http", "containerPort": 8080}],
        readinessProbe={"httpGet": {"path": "/ready", "port": "http"}},
        resources={"requests": {"cpu": 0.05, "memory": "250Mi"}, "limits": {"cpu": "2000m", "memory": "1024Mi"}},
        volumeMounts=[{"name": f"v{n}", "mountPath": f"/v{n}"} for n in range(8)],
        pod={"volumes": [{"name": f"v{n}", "emptyDir": {}} for n in range(8)]},
    )
    backend = {"service": {"name": name, "port": {"name": "http"}}}
    rule = {
        "host": "viya.example.com",
        "http": {"paths": [{"path": f"/{name}", "pathType": "Prefix", "backend": backend}]},
    }
    objects = [
        deployment,
        o.service(name),
        o.autoscaler(name),
        o.obj("networking.k8s.io/v1", "Ingress", name, spec={"rules": [rule]}),
        o.obj(
            "policy/v1",
            "PodDisruptionBudget",
            name,
            spec={"maxUnavailable": 1, "selector": {"matchLabels": {"app": name}}},
        ),
        o.config_map(name, **{f"KEY_{n}": "c" * 60 for n in range(90)}),
        o.config_map(f"{name}-more", **{f"KEY_{n}": "c" * 60 for n in range(90)}),
        o.obj("v1", "ServiceAccount", name, automountServiceAccountToken=False),
    ]
    return [{**obj, "metadata": {**obj["metadata"], "labels": labels}} for obj in objects]


def save(objects, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.dump_all(objects, Dumper=_Dumper))
    return path


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def platform(seed=1):
    """10 charts and 200 objects in three levels. Each part has its seconds, and needs two of the level before."""
    draw, parts, earlier = random.Random(seed), [], []
    for level, (charts, size) in enumerate([(3, 70), (4, 60), (3, 70)]):
        names = [*(f"chart-{level}-{n}" for n in range(charts)), f"objects-{level}"]
        for name in names:
            seconds = draw.randint(2, 10)
            part = {
                "name": name,
                "level": level,
                "seconds": seconds,
                "needs": draw.sample(earlier, min(2, len(earlier))),
            }
            if name == names[-1]:
                probe = {"readinessProbe": {"exec": {"command": ["true"]}}}
                workloads = [
                    o.deployment(f"app-{level}-{n}", delay=draw.randint(2, seconds) if n else seconds, **probe)
                    for n in range(5)
                ]
                others = [{**obj, "metadata": {"name": f"object-{level}-{n}"}} for n, obj in enumerate(plain(size - 5))]
                part["objects"] = [*workloads, *others]
            parts.append(part)
        earlier = names
    return parts


def critical_path(parts):
    ends = {}
    for part in parts:
        ends[part["name"]] = part["seconds"] + max((ends[name] for name in part["needs"]), default=0)
    return max(ends.values())
