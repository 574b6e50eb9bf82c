import json
import re

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._base.objects import ref_of
from ansible_collections.convoy.k8s.plugins.module_utils._base.yaml_reader import read_documents
from ansible_collections.convoy.k8s.plugins.module_utils._batch.explain.sas_operator import failure
from ansible_collections.convoy.k8s.plugins.module_utils._batch.model import Document, Item, Origin
from ansible_collections.convoy.k8s.plugins.module_utils._batch.readiness.judge import usual_verdict
from ansible_collections.convoy.k8s.plugins.module_utils._batch.readiness.verdict import Facts
from ansible_collections.convoy.k8s.plugins.module_utils._batch.report.result import Outcome, Report
from ansible_collections.convoy.k8s.plugins.module_utils._batch.secrets import Redactor
from support import objects as o
from support.sas_operator import sas_deployment
from support.shared import SHARED, needs_shared


def status_of(obj):
    return usual_verdict(obj, Facts(expects_status=True)).status.value


def conditions(**states):
    return {"conditions": [{"type": name, "status": state} for name, state in states.items()]}


def crunchy(ready, **extra):
    instances = [{"name": "00", "readyReplicas": ready, "updatedReplicas": 2, "replicas": 2}]
    return {"observedGeneration": 2, "instances": instances, **extra}


CRUNCHY = "postgres-operator.crunchydata.com/v1beta1 PostgresCluster"


@pytest.mark.parametrize(
    ("kind", "spec", "status", "expected"),
    [
        ("x.io/v1 X", {}, None, "pending"),
        ("x.io/v1 X", {}, conditions(Ready="True"), "ready"),
        ("x.io/v1 X", {}, conditions(Ready="Unknown"), "pending"),
        ("x.io/v1 X", {}, conditions(Available="False"), "pending"),
        ("x.io/v1 X", {}, conditions(Ready="True", Reconciling="True"), "pending"),
        ("x.io/v1 X", {}, conditions(Ready="False", Stalled="True"), "failed"),
        ("x.io/v1 X", {}, {**conditions(Stalled="True"), "observedGeneration": 1}, "pending"),
        ("x.io/v1 X", {}, {**conditions(Ready="True"), "observedGeneration": 1}, "pending"),
        ("x.io/v1 X", {}, {"conditions": "odd", "observedGeneration": "abc"}, "ready"),
        ("x.io/v1 X", {}, "a string", "ready"),
        (CRUNCHY, {"instances": [{"replicas": 2}]}, crunchy(2), "ready"),
        (CRUNCHY, {"instances": [{"replicas": 2}]}, crunchy(1), "pending"),
        (CRUNCHY, {"instances": [{"replicas": 2}]}, crunchy(2, observedGeneration=1), "pending"),
        (CRUNCHY, {"instances": [{"replicas": 2}], "proxy": {"pgBouncer": {}}}, crunchy(2), "pending"),
        ("cert-manager.io/v1 Certificate", {}, conditions(Ready="True", Issuing="True"), "pending"),
        ("projectcontour.io/v1 HTTPProxy", {}, conditions(Valid="False"), "pending"),
        ("route.openshift.io/v1 Route", {}, {"ingress": [conditions(Admitted="True")]}, "ready"),
        ("gateway.networking.k8s.io/v1 HTTPRoute", {}, {"parents": [conditions(Accepted="False")]}, "pending"),
        ("v1 PersistentVolumeClaim", {}, {"phase": "Lost"}, "failed"),
        ("batch/v1 Job", {}, {"failed": 3, "active": 1}, "pending"),
        (
            "apps/v1 Deployment",
            {},
            {"observedGeneration": 2, "replicas": 2, "updatedReplicas": 1, "availableReplicas": 1},
            "pending",
        ),
        (
            "apps/v1 StatefulSet",
            {"minReadySeconds": 9},
            {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1},
            "pending",
        ),
    ],
)
def test_rules(kind, spec, status, expected):
    assert status_of(o.obj(*kind.split(), "x", {"generation": 2}, spec=spec, status=status)) == expected


# Where we differ from Argo CD on purpose: a pattern of file names, our verdict, and why.
DIFFERENCES = {
    r"hpa-.*(degraded|progressing)": (
        True,
        "an autoscaler waits for metrics, which many clusters lack; the workload runs",
    ),
    r"PodDisruptionBudget/(degraded|progressing)": (
        True,
        "a budget restricts evictions; the workload's own rule decides",
    ),
    r"ingress-unassigned": (True, "many ingress controllers publish no address; a wait rule can ask for one"),
    r"pod-running-restart-(never|never-hook.*)\.": (
        True,
        "a Pod that runs and is Ready is ready, as in kubernetes.core",
    ),
    r"suspended": (True, "it would never finish, so it is ready with a warning"),
    r"HTTPProxy/parent_child": (False, "it is invalid, even though it includes others"),
}


@needs_shared
def test_verdicts_of_argo_cd():
    folder, wrong, used = SHARED / "data/health", [], set()
    index = read_documents((folder / "index.yml").read_text(), "index")[0].value
    for entry in index:
        obj = read_documents((folder / entry["file"]).read_text(), entry["file"])[0].value
        expected = entry["expected"] == "Healthy"
        for pattern, (ours, _) in DIFFERENCES.items():
            if re.search(pattern, entry["file"]) and ours != expected:
                expected = ours
                used.add(pattern)
        if (status_of(obj) == "ready") != expected:
            wrong.append((entry["file"], usual_verdict(obj, Facts())))
    assert (len(index), wrong, used) == (166, [], set(DIFFERENCES))


def message_for(messages):
    obj = {**sas_deployment(), "status": {"state": "FAILED", "messages": messages}}
    item = Item(ref_of(obj), obj["apiVersion"], Document(obj, Origin("x"), True))
    item.fail(failure(obj, []))
    return Report(Outcome([item]), None, Redactor()).build()["msg"]


@needs_shared
def test_real_operator_messages_become_a_few_lines_with_both_versions():
    thread = (SHARED / "threads/viya-failure-loop.txt").read_text()
    message = message_for(json.loads(re.search(r'"messages": (\[.*\])', thread)[1]))
    print(message)
    assert len(message.splitlines()) < 10
    assert len(message) < 700
    assert "client (1.23.11) and server (1.25.11)" in message


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (
            ["Error loading entitlements file", "Caused by:", "* dial tcp ses.sas.download:443: i/o timeout"],
            "even with a mirror registry",
        ),
        (["> run x", "something nobody has seen"], "| something nobody has seen"),
        (["Operation 'inner' failed", "Operation 'outer' failed"], "| Operation 'inner' failed"),
        ([], "gives no reason"),
    ],
)
def test_operator_messages(messages, expected):
    assert expected in message_for(messages)
