"""Installs Kubernetes and other programs from conda-forge and Debian, once, into the user's cache folder."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DEFAULT_VERSION = os.environ.get("CONVOY_K8S_VERSION", "1.34")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "convoy-k8s"
REGISTRY_PROGRAMS = CACHE / "registry/usr/bin"


class LabError(Exception):
    """The test cluster cannot be had; the message says why."""


def server_programs(version):
    return _environment(f"server-{version}", [f"kubernetes-server={version}", "etcd"])


def client_programs():
    return _environment("clients-1.34", ["kubernetes-client=1.34", "kubernetes-helm=4", "kustomize=5"])


def dns_programs():
    return _environment("coredns", ["coredns"])


def unpack_registry():
    _unpacked("registry", lambda: ["docker-registry"])


def openldap():
    """The root of its files. The names of its libraries differ from one release of Debian or Ubuntu to the next."""

    def packages():
        said = subprocess.run(["apt-cache", "depends", "slapd"], capture_output=True, text=True).stdout
        return ["slapd", *re.findall(r"(?m)^  Depends: (lib(?!c6|perl)\S+)$", said)]

    return _unpacked("openldap", packages)


def _unpacked(name, packages):
    """Installing a server's package would start one that listens on all addresses."""

    def unpack(prefix):
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            done = subprocess.run(["apt-get", "download", *packages()], cwd=folder, capture_output=True, text=True)
            if done.returncode:
                raise LabError(f"Could not download {packages()[0]}: {done.stderr.strip()} Run apt-get update.")
            for package in Path(folder).glob("*.deb"):
                subprocess.run(["dpkg", "--extract", package, prefix], check=True)

    return _once(name, unpack)


def helm_3():
    return _environment("helm-3", ["kubernetes-helm=3"]) / "helm"


def helmfile():
    return _environment("helmfile", ["helmfile"]) / "helmfile"


def python(version):
    return _environment(f"python-{version}", [f"python={version}"]) / "python"


def oldest_core():
    """The programs of the oldest ansible-core that we support, on the oldest Python that it does."""
    pins, interpreter = Path(__file__).parents[2] / "requirements-oldest-core.txt", python("3.10")

    def install(prefix):
        uv("venv", "--allow-existing", "--python", interpreter, prefix)
        uv("pip", "sync", "--compile-bytecode", "--python", prefix / "bin/python", pins)

    return _once(f"core-{hashlib.sha256(pins.read_bytes()).hexdigest()[:12]}", install) / "bin"


def postgres_programs():
    return _environment("postgresql-18", ["postgresql=18"])


def actionlint():
    return _environment("actionlint", ["actionlint"]) / "actionlint"


def uv(*arguments):
    program = shutil.which("uv") or Path(__file__).parents[2] / ".tools/bin/uv"
    subprocess.run([program, "--quiet", *arguments], check=True)


def _once(name, install):
    """One install at a time. What is there takes no lock, or a download would hold up the tests that are under way."""
    prefix = CACHE / name
    if not (prefix / "complete").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / "complete").exists():
                install(prefix)
                (prefix / "complete").touch()
    return prefix


def _environment(name, specs):
    def install(prefix):
        print(f"Installing {', '.join(specs)} into {prefix}", file=sys.stderr)
        # In a process of its own, since rattler's threads outlive the call and our callers fork.
        done = subprocess.run([sys.executable, __file__, prefix, *specs], capture_output=True, text=True)
        if done.returncode:
            cause = "\n".join(done.stderr.splitlines()[-5:])
            raise LabError(f"Could not install {', '.join(specs)} from conda-forge:\n{cause}")

    return _once(name, install) / "bin"


async def _install(prefix, specs):
    import rattler

    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    import asyncio

    asyncio.run(_install(sys.argv[1], sys.argv[2:]))
    os._exit(0)
