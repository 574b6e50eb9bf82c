"""The benchmark's cases, each on a fresh control plane."""

import contextlib
import json
import socket
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from lab import Cluster
from lab.api import until
from support import charts
from support import objects as o

from . import manifests
from .delay import delayed
from .tables import median
from .tools import LAST_RELEASE, on_fresh_cluster

RUNS = FIRST, AGAIN = "first run", "unchanged"
_LABELS = {
    "kubernetes_core": "kubernetes.core",
    "kubernetes_core_helm": "kubernetes.core",
    "helmfile_and_kubectl": "helmfile and kubectl",
    "released": f"convoy {LAST_RELEASE}",
    "released_helm_batch": f"helm_batch {LAST_RELEASE}",
}
UPDATE = "update"
_SUCCESSORS = {"released": "convoy", "released_helm_batch": "helm_batch"}
BRIEF = 3  # a case that takes a second or two gets this many times the rounds


def in_turns(names, rounds):
    """Each round starts with another tool."""
    return [names[(turn + n) % len(names)] for turn in range(rounds) for n in range(len(names))]


def twice(tools, name, manifest, measures, **options):
    namespace = tools.new_namespace()
    for run in RUNS:
        measures[run, name].append(getattr(tools, name)(manifest, namespace, **options))


def report(tables, case, measures):
    for run in (*RUNS, UPDATE):
        for name in sorted(name for of_run, name in measures if of_run == run):
            tables.measured(f"{case}, {run}", _LABELS.get(name, name), measures[run, name])
            if ours := _SUCCESSORS.get(name):
                most = 1.5 if run == UPDATE else 1.05
                tables.target(f"{case}, {run}: share of {LAST_RELEASE}'s time", ratio(measures, run, ours, name), most)
                size = median(measures[run, ours], "megabytes") / median(measures[run, name], "megabytes")
                tables.target(f"{case}, {run}: share of {LAST_RELEASE}'s memory", size, 1.05)


def side_by_side(tables, case, tools, objects, turns):
    manifest, measures = tools.save(objects), defaultdict(list)
    for name in turns:
        twice(tools, name, manifest, measures)
    report(tables, case, measures)
    return measures


def apart(tables, case, objects, turns, **options):
    """A control plane for each turn, since the controllers stay busy with the workloads of the last."""
    measures = defaultdict(list)
    for name in turns:
        with on_fresh_cluster() as tools:
            twice(tools, name, tools.save(objects), measures, **options)
    report(tables, case, measures)
    return measures


def ratio(measures, run, name, other):
    return median(measures[run, name]) / median(measures[run, other])


def loopback(tables, rounds):
    case, turns = "1,000 objects, 200 Deployments", in_turns(["convoy", "released", "kubectl"], rounds)
    with on_fresh_cluster() as tools:
        measures = side_by_side(tables, case, tools, manifests.with_deployments(1000), turns)
    for run, most in ((FIRST, 0.8), (AGAIN, 0.3)):
        tables.target(f"{case}, {run}: share of kubectl's time", ratio(measures, run, "convoy", "kubectl"), most)
    tables.target(f"{case}, {AGAIN}: writes", max(measure.writes for measure in measures[AGAIN, "convoy"]), 0)


def latency(tables, rounds):
    case, turns = "600 objects at 30 ms", in_turns(["convoy", "released", "kubectl"], rounds)
    with on_fresh_cluster() as tools, delayed(tools.cluster.port, 0.030) as port:
        tools.through(port)
        measures = side_by_side(tables, case, tools, manifests.plain(600), turns)
    for run, most in ((FIRST, 0.35), (AGAIN, 0.15)):
        tables.target(f"{case}, {run}: share of kubectl's time", ratio(measures, run, "convoy", "kubectl"), most)


def tasks(tables, rounds):
    case, measures = "30 tasks of one object", defaultdict(list)
    ours = "convoy.k8s.k8s_batch_apply"
    modules = {"convoy": ours, "released": ours, "kubernetes_core": "kubernetes.core.k8s"}
    with on_fresh_cluster() as tools:
        for name in ["kubernetes_core", *in_turns(["convoy", "released"], rounds * BRIEF)]:
            namespace = tools.new_namespace()
            with tools.with_last_release() if name == "released" else contextlib.nullcontext():
                for run in RUNS:
                    measures[run, name].append(tools.one_by_one(modules[name], manifests.plain(30), namespace))
        tables.measured("A play of one debug task", "ansible-playbook", [tools.start_up() for _ in range(rounds)])
    report(tables, case, measures)


def update(tables, rounds):
    """Every object changes, so that each is rehearsed, and a Pod of each Deployment."""

    def version(number):
        objects = [*manifests.plain(160), *(o.deployment(f"app-{n}", image=f"busybox:{number}") for n in range(40))]
        return [{**obj, "metadata": {**obj["metadata"], "labels": {"version": str(number)}}} for obj in objects]

    measures = defaultdict(list)
    with on_fresh_cluster() as tools:
        for name in in_turns(["convoy", "released"], rounds):
            namespace, run = tools.new_namespace(), getattr(tools, name)
            run(tools.save(version(1)), namespace)
            measures[UPDATE, name].append(run(tools.save(version(2)), namespace))
    report(tables, "200 objects, 40 Deployments", measures)


def releases(tables, rounds):
    case, names, measures = "10 Helm releases", [f"app-{n}" for n in range(10)], defaultdict(list)
    with on_fresh_cluster() as tools:
        chart = charts.save_chart(tools.folder / "app")
        turns = in_turns(["helm_batch", "released_helm_batch", "helmfile"], rounds * BRIEF)
        for tool in [*turns, "kubernetes_core_helm"]:
            namespace = tools.new_namespace()
            for run in RUNS:
                measures[run, tool].append(getattr(tools, tool)(chart, names, namespace))
    report(tables, case, measures)
    for run, most in ((FIRST, 0.8), (AGAIN, 0.25)):
        share = max(ratio(measures, run, "helm_batch", other) for other in ("helmfile", "kubernetes_core_helm"))
        tables.target(f"{case}, {run}: share of the faster peer's time", share, most)


def stack(tables, rounds):
    case, parts, measures = "10 charts and 200 objects", manifests.platform(), defaultdict(list)
    with on_fresh_cluster() as tools:
        chart = charts.save_chart(tools.folder / "app")
        for tool in in_turns(["stack", "helmfile_and_kubectl"], rounds):
            namespace = tools.new_namespace()
            for run in RUNS:
                measures[run, tool].append(getattr(tools, tool)(chart, parts, namespace))
        start_up = median([tools.start_up() for _ in range(rounds)])
    report(tables, case, measures)
    path = manifests.critical_path(parts)
    share = (median(measures[FIRST, "stack"]) - start_up) / path
    tables.target(f"{case}: time, less Ansible's {start_up:.1f} s, to the critical path of {path} s", share, 1.15)
    for run, most in ((FIRST, 0.8), (AGAIN, 0.3)):
        tables.target(
            f"{case}, {run}: share of the peers' time", ratio(measures, run, "stack", "helmfile_and_kubectl"), most
        )
    tables.target(f"{case}: MB", max(measure.megabytes for run in RUNS for measure in measures[run, "stack"]), 150)


def waiting(tables, rounds):
    """Half a Viya, and one run of kubernetes.core, which would take a quarter of an hour over a whole one."""
    case = "600 objects, 75 Pods"
    measures = apart(tables, case, manifests.viya_shaped(75), ["convoy", "kubernetes_core", *["convoy"] * (rounds - 1)])
    for run, least in ((FIRST, 50), (AGAIN, 6)):
        faster = ratio(measures, run, "kubernetes_core", "convoy")
        tables.target(f"{case}, {run}: times faster than kubernetes.core", faster, least=least)


def viya(tables, rounds):
    case = "1,200 objects, 150 Pods"
    small = apart(tables, case, manifests.viya_shaped(), [*in_turns(["convoy", "released", "kubectl"], rounds), "helm"])
    tables.target(f"{case}: MB", max(measure.megabytes for measure in small[FIRST, "convoy"]), 250)


def status(tables, rounds):
    case, objects = "The status of 1,200 objects, 150 Pods", [*manifests.viya_shaped(), o.deployment("sas-readiness")]
    release = {"SAS_CADENCE_NAME": "lts", "SAS_CADENCE_VERSION": "2026.03", "SAS_CADENCE_RELEASE": "20260101.1"}
    objects.append(o.config_map("metadata", {"labels": {"orchestration.sas.com/lifecycle": "metadata"}}, **release))
    for obj in objects:
        obj["metadata"]["labels"] = {**obj["metadata"].get("labels", {}), "sas.com/deployment": "sas-viya"}
    with on_fresh_cluster() as tools:
        namespace = tools.new_namespace()
        tools.convoy(tools.save(objects), namespace)
        variables = f"NAMESPACE={namespace} status_report_dir={tools.folder} status_fail_on=readiness"
        measures = [tools.measure(["ansible-playbook", "convoy.k8s.status", "-e", variables]) for _ in range(rounds)]
    tables.measured(case, "convoy", measures)
    tables.target(f"{case}: seconds", median(measures, "seconds"), 10)
    tables.target(f"{case}: MB", median(measures, "megabytes"), 200)


def large(tables, rounds):
    case = "12,000 objects, 1,500 Pods"
    measures = apart(tables, case, manifests.viya_shaped(1500), ["convoy", "released"], wait_timeout=1800)
    tables.target(f"{case}: MB", max(median(measures[run, "convoy"], "megabytes") for run in RUNS), 400)


def tail(tables, rounds):
    """The last object is a load balancer that gets its address from us, so that the moment is known."""
    seconds = []
    with on_fresh_cluster() as tools, ThreadPoolExecutor() as pool:
        api, manifest = (
            tools.cluster.api,
            tools.save([*manifests.viya_shaped(), o.service("door", type="LoadBalancer", selector={"app": "app-0"})]),
        )
        for _ in range(rounds):
            namespace = tools.new_namespace()
            running = pool.submit(tools.convoy, manifest, namespace)
            until(lambda namespace=namespace: _available(api, namespace) == 150, 240)
            time.sleep(3)
            ready = time.time()
            status = {"loadBalancer": {"ingress": [{"ip": "192.0.2.9"}]}}
            api.patch(f"/api/v1/namespaces/{namespace}/services/door/status", {"status": status})
            seconds.append(running.result().ended - ready)
    tables.target(
        "1,200 objects: seconds from the last one's readiness to the playbook's end", statistics.median(seconds), 0.5
    )


def _available(api, namespace):
    time.sleep(2)
    found = api.get(f"/apis/apps/v1/namespaces/{namespace}/deployments")["items"]
    return sum(deployment["status"].get("availableReplicas", 0) for deployment in found)


def crowded(tables, rounds):
    measures = defaultdict(list)
    with on_fresh_cluster() as tools:
        places = {"among 20,000": tools.new_namespace(), "alone": tools.new_namespace()}
        path = f"/api/v1/namespaces/{places['among 20,000']}/configmaps"
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda n: tools.cluster.api.call("POST", path, o.config_map(f"other-{n}")), range(20_000)))
        for turn, place in enumerate(in_turns(list(places), rounds * BRIEF)):
            manifest = tools.save([o.config_map(f"own-{turn}-{n}") for n in range(5)])
            for run in RUNS:
                measures[run, place].append(tools.convoy(manifest, places[place]))
    for run in RUNS:
        for place in places:
            tables.measured(f"5 objects {place}, {run}", "convoy", measures[run, place])
        tables.target(
            f"5 objects among 20,000, {run}: time to that in an empty namespace", ratio(measures, run, *places), 1.2
        )


def fleet(tables, rounds):
    """One play over three clusters, of which one takes connections and never answers."""
    with on_fresh_cluster() as tools, Cluster("none") as second, socket.create_server(("127.0.0.1", 0)) as silent:
        dead = second.config(server=f"https://127.0.0.1:{silent.getsockname()[1]}")
        living = {"east": tools.cluster.config(), "west": second.config()}
        ends = defaultdict(list)
        for turn, with_dead in enumerate(in_turns([False, True], rounds)):
            objects = [o.namespace(f"fleet-{turn}"), *manifests.plain(100)]
            ends[with_dead].append(_play_over(tools, {**({"dead": dead} if with_dead else {}), **living}, objects))
    slowest = {key: statistics.median(max(end[name] for name in living) for end in ends[key]) for key in ends}
    tables.target("Two clusters beside a silent one: time to that without it", slowest[True] / slowest[False], 1.2)
    tables.target("Seconds until the silent one is red", statistics.median(end["dead"] for end in ends[True]), 10)


def _play_over(tools, configs, objects):
    """The seconds after which each cluster's task was over."""
    hosts = {name: {"config": config, "ansible_connection": "local"} for name, config in configs.items()}
    inventory, play = tools.folder / "inventory.json", tools.folder / "fleet.yml"
    inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": {"ansible_python_interpreter": sys.executable}}}))
    apply = {"src": str(tools.save(objects)), "namespace": objects[0]["metadata"]["name"], "kubeconfig": "{{ config }}"}
    stamp = {"dest": f"{tools.folder}/{{{{ inventory_hostname }}}}.ended", "content": "{{ now().timestamp() }}"}
    tasks = [
        {"convoy.k8s.k8s_batch_apply": apply, "ignore_errors": "{{ inventory_hostname == 'dead' }}"},
        {"ansible.builtin.copy": stamp},
    ]
    play.write_text(json.dumps([{"hosts": "all", "strategy": "free", "gather_facts": False, "tasks": tasks}]))
    whole = tools.measure(["ansible-playbook", "--inventory", inventory, play])
    return {name: float((tools.folder / f"{name}.ended").read_text()) - whole.ended + whole.seconds for name in configs}


CASES = {
    case.__name__: case
    for case in (loopback, latency, tasks, update, releases, stack, waiting, viya, status, large, tail, crowded, fleet)
}
