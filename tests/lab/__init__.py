"""Throwaway Kubernetes clusters for the tests, molecule, the demo and the benchmark."""

from .cluster import Cluster
from .programs import DEFAULT_VERSION, LabError, client_programs
from .real_node import why_no_kubelet

__all__ = ["DEFAULT_VERSION", "Cluster", "LabError", "client_programs", "why_no_kubelet"]
