"""Runs a command against a throwaway cluster: python -m lab [--node NODE] [--version VERSION] COMMAND..."""

import argparse
import os
import subprocess
import sys

from . import DEFAULT_VERSION, Cluster, LabError, why_no_kubelet
from .environment import environment_for


def main():
    parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
    parser.add_argument("--node", choices=["real", "simulated", "none"], help="default: real where it can run")
    parser.add_argument("--version", default=DEFAULT_VERSION, help="of Kubernetes, such as 1.25")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="default: your shell")
    options = parser.parse_args()
    obstacle = None if options.node else why_no_kubelet()
    node = options.node or ("simulated" if obstacle else "real")
    nodes = {"real": "a real kubelet", "simulated": "a simulated node, which runs no containers", "none": "no node"}
    print(f"Starting Kubernetes {options.version} with {nodes[node]}{f' ({obstacle})' if obstacle else ''}", flush=True)
    try:
        with Cluster(node, options.version) as cluster:
            code = subprocess.call(options.command or [os.environ.get("SHELL", "sh")], env=environment_for(cluster))
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        code = 130
    print("The cluster is gone.")
    sys.exit(code)


main()
