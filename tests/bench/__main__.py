"""The benchmark: python -m bench [--rounds N] [CASE...]. Each case gets a fresh control plane."""

import argparse
import os
import tempfile
from pathlib import Path

from lab import Cluster

from .cases import CASES
from .tools import Tools, kubernetes_core_version


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores; kubernetes.core {kubernetes_core_version()}; the node is simulated\n")
    print("| Case | Tool | Median (range) | Peak memory | Ours to theirs |\n|---|---|---|---|---|")
    for name in options.cases or CASES:
        with Cluster("simulated") as cluster, tempfile.TemporaryDirectory() as folder:
            CASES[name](Tools(cluster, Path(folder)), options.rounds)


main()
