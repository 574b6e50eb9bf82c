"""The benchmark's cases. Each prints its rows of the table."""

import itertools
import json
import socket
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from lab import Cluster
from lab.api import until
from support import objects as o
from support.gateway import Gateway

from . import manifests
from .delay import delayed

_numbers = itertools.count()


def new_namespace(tools):
    name = f"bench-{next(_numbers)}"
    tools.cluster.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    return name


def spread(values):
    return f"{statistics.median(values):.2f} s ({min(values):.2f} to {max(values):.2f})"


def median_seconds(measures):
    return statistics.median(measure.seconds for measure in measures)


def row(title, tool, measures, remark=""):
    seconds, peak = spread([measure.seconds for measure in measures]), max(measure.megabytes for measure in measures)
    print(f"| {title} | {tool} | {seconds} | {peak:.0f} MB | {remark} |", flush=True)


def side_by_side(tools, title, objects, names, rounds):
    """Each round runs every tool twice in a namespace of its own, starting with another tool each time."""
    manifest = manifests.save(objects, tools.folder / "manifest.yaml")
    measures = {(name, run): [] for run in ("first run", "unchanged") for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            namespace = new_namespace(tools)
            for run in ("first run", "unchanged"):
                tools.settle()
                measures[name, run].append(getattr(tools, name)(manifest, namespace))
    for (name, run), taken in measures.items():
        ratio = median_seconds(measures["convoy", run]) / median_seconds(taken)
        row(f"{title}, {run}", name, taken, f"{ratio:.3f}")


def loopback(tools, rounds):
    side_by_side(tools, "1,000 objects", manifests.plain(1000), ["convoy", "kubectl", "helm"], rounds)


def latency(tools, rounds):
    with delayed(tools.cluster.port, 0.030) as port:
        tools.through(port)
        side_by_side(tools, "600 objects at 30 ms", manifests.plain(600), ["convoy", "kubectl", "helm"], rounds)


def one(tools, rounds):
    side_by_side(tools, "1 object", manifests.plain(1), ["convoy", "kubernetes_core"], rounds)


def waiting(tools, rounds):
    """One round, and a fifth of a Viya, since kubernetes.core takes minutes over that."""
    side_by_side(tools, "240 objects, 30 Pods", manifests.viya_shaped(30), ["convoy", "kubernetes_core"], 1)


def viya(tools, rounds):
    side_by_side(tools, "1,200 objects, 150 Pods", manifests.viya_shaped(), ["convoy"], rounds)


def tenfold(tools, rounds):
    side_by_side(tools, "12,000 objects, 1,500 Pods", manifests.viya_shaped(1500), ["convoy"], 1)


def requests(tools, rounds):
    """Counted by a proxy, which is too slow to time anything through."""
    manifest, gateway = manifests.save(manifests.plain(1000), tools.folder / "manifest.yaml"), Gateway(tools.cluster)
    tools.use(gateway.kubeconfig)
    namespace = new_namespace(tools)
    for run in ("first run", "unchanged"):
        gateway.requests.clear()
        tools.convoy(manifest, namespace)
        print(f"| 1,000 objects, {run} | convoy | | | {len(gateway.requests)} requests, {len(gateway.writes)} writes |")
    gateway.close()


def tail(tools, rounds):
    """The last object is a claim that we bind ourselves, so that the moment is known."""
    manifest = manifests.save([*manifests.plain(100), o.claim(storage_class="")], tools.folder / "manifest.yaml")
    api, measures = tools.cluster.api, []
    for _ in range(rounds):
        namespace = new_namespace(tools)
        claim = f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/data"
        with ThreadPoolExecutor() as pool:
            running = pool.submit(tools.convoy, manifest, namespace)
            until(lambda claim=claim: api.get(claim))
            time.sleep(2)
            bound = time.time()
            api.patch(f"{claim}/status", {"status": {"phase": "Bound"}})
            measures.append(running.result())
        measures[-1].seconds = measures[-1].ended - bound
    row("From the last readiness to the end of ansible-playbook", "convoy", measures)


def crowded(tools, rounds):
    full, empty = new_namespace(tools), new_namespace(tools)
    path = f"/api/v1/namespaces/{full}/configmaps"
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: tools.cluster.api.call("POST", path, o.config_map(f"other-{n}")), range(20_000)))
    tools.settle()
    measures = {(run, namespace): [] for run in ("first run", "unchanged") for namespace in (full, empty)}
    for turn in range(rounds):
        manifest = manifests.save([o.config_map(f"own-{turn}-{n}") for n in range(5)], tools.folder / "manifest.yaml")
        for (_, namespace), taken in measures.items():
            taken.append(tools.convoy(manifest, namespace))
    for run in ("first run", "unchanged"):
        ratio = median_seconds(measures[run, full]) / median_seconds(measures[run, empty])
        row(f"5 objects among 20,000, {run}", "convoy", measures[run, full], f"{ratio:.2f} of an empty namespace")


def fleet(tools, rounds):
    """One play over three clusters, of which one takes connections and never answers."""
    manifest = manifests.save(manifests.plain(100), tools.folder / "manifest.yaml")
    with Cluster("none") as second, socket.create_server(("127.0.0.1", 0)) as silent:
        dead = second.config(server=f"https://127.0.0.1:{silent.getsockname()[1]}")
        configs = {"dead": dead, "east": tools.cluster.config(), "west": second.config()}
        hosts = {name: {"config": config, "ansible_connection": "local"} for name, config in configs.items()}
        inventory, play = tools.folder / "inventory.json", tools.folder / "fleet.yml"
        inventory.write_text(
            json.dumps({"all": {"hosts": hosts, "vars": {"ansible_python_interpreter": sys.executable}}})
        )
        apply = {"src": str(manifest), "namespace": "default", "kubeconfig": "{{ config }}"}
        stamp = {"dest": f"{tools.folder}/{{{{ inventory_hostname }}}}.ended", "content": "{{ now().timestamp() }}"}
        tasks = [{"convoy.k8s.k8s_batch_apply": apply, "ignore_errors": True}, {"ansible.builtin.copy": stamp}]
        play.write_text(json.dumps([{"hosts": "all", "strategy": "free", "gather_facts": False, "tasks": tasks}]))
        whole = tools.measure(["ansible-playbook", "--inventory", inventory, play])
    for name in configs:
        seconds = float((tools.folder / f"{name}.ended").read_text()) - (whole.ended - whole.seconds)
        print(f"| 100 objects on each of three clusters | {name} | {seconds:.2f} s | | |", flush=True)


CASES = {
    case.__name__: case for case in (loopback, latency, one, waiting, viya, tenfold, requests, tail, crowded, fleet)
}
