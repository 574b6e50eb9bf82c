"""The benchmark: python -m bench [--rounds N] [CASE...]. Each case gets a fresh control plane."""

import argparse
import itertools
import os
import statistics
import tempfile
from pathlib import Path

from lab import Cluster

from . import manifests
from .delay import delayed
from .tools import Tools, kubernetes_core_version

_numbers = itertools.count()


def new_namespace(tools):
    name = f"bench-{next(_numbers)}"
    tools.cluster.api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
    return name


def spread(values):
    return f"{statistics.median(values):.2f} s ({min(values):.2f} to {max(values):.2f})"


def side_by_side(tools, title, objects, names, rounds):
    """Each round runs every tool twice in a namespace of its own, starting with another tool each time."""
    manifest = manifests.save(objects, tools.folder / "manifest.yaml")
    times = {(name, run): [] for run in ("first run", "unchanged") for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            namespace = new_namespace(tools)
            for run in ("first run", "unchanged"):
                tools.settle()
                times[name, run].append(getattr(tools, name)(manifest, namespace).seconds)
    for (name, run), values in times.items():
        ratio = statistics.median(times["convoy", run]) / statistics.median(values)
        print(f"| {title}, {run} | {name} | {spread(values)} | {ratio:.3f} |", flush=True)


def loopback(tools, rounds):
    side_by_side(tools, "1,000 objects", manifests.plain(1000), ["convoy", "kubectl", "helm"], rounds)


def latency(tools, rounds):
    with delayed(tools.cluster.port, 0.030) as port:
        tools.through(port)
        side_by_side(tools, "600 objects at 30 ms", manifests.plain(600), ["convoy", "kubectl", "helm"], rounds)


def one(tools, rounds):
    side_by_side(tools, "1 object", manifests.plain(1), ["convoy", "kubernetes_core"], rounds)


CASES = {case.__name__: case for case in (loopback, latency, one)}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores; kubernetes.core {kubernetes_core_version()}; the node is simulated\n")
    print("| Case | Tool | Median (range) | Ours to theirs |\n|---|---|---|---|")
    for name in options.cases or CASES:
        with Cluster("simulated") as cluster, tempfile.TemporaryDirectory() as folder:
            CASES[name](Tools(cluster, Path(folder)), options.rounds)


main()
