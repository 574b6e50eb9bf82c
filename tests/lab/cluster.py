"""The outside of a test cluster: starts it, hands out its address, and ends it.

The cluster runs in network, mount and PID namespaces of its own, so no packet can leave it. We open a
loopback port and pass the listening socket in. The cluster ends when our end of the control socket
closes, which it also does if this process is killed.
"""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from . import pki
from .api import Api
from .environment import GO_SETTINGS
from .inside import ADDRESS, PORT
from .programs import DEFAULT_VERSION, REGISTRY_PROGRAMS, LabError, dns_programs, server_programs, unpack_registry
from .real_node import why_no_kubelet


class Cluster:
    """A real control plane with a `real` kubelet, a `simulated` node, or `none`. Use it in a `with` block."""

    def __init__(self, node="simulated", version=DEFAULT_VERSION):
        self.node, self.version = node, version
        self._has_registries = False

    def __enter__(self):
        if self.node == "real" and (reason := why_no_kubelet()):
            raise LabError(reason)
        folders = [server_programs(self.version), *([dns_programs(), REGISTRY_PROGRAMS] if self.node == "real" else [])]
        programs = os.pathsep.join(map(str, folders))
        self.folder = Path(tempfile.mkdtemp(prefix="convoy-lab-"))
        self._control, theirs = socket.socketpair()
        with theirs, socket.create_server(("127.0.0.1", 0), backlog=256) as door:
            self.port = door.getsockname()[1]
            self.url = f"https://127.0.0.1:{self.port}"
            self._write_credentials()
            self._process = self._spawn(programs, door.fileno(), theirs.fileno())
        try:
            self._await_answer()
        except BaseException:
            self.__exit__()
            raise
        self.api = Api(self.url, self.token, self.ca_file)
        return self

    def __exit__(self, *_):
        self._control.close()
        try:
            self._process.wait(20)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def restart_api_server(self):
        self._ask(b"restart")

    def take_snapshot(self):
        self._ask(b"snapshot")

    def restore(self):
        """To the objects of the snapshot, which takes a hundredth of the time of a new cluster."""
        self._ask(b"restore")

    def listen_inside(self):
        """A listening socket on the cluster's own loopback, where the API server can reach a webhook."""
        return socket.socket(fileno=self._ask(b"listen")[0])

    def start_registries(self):
        """For the real kubelet to pull from. See `registry`."""
        if not self._has_registries:
            unpack_registry()
            self._ask(b"registries")
            self._has_registries = True

    def cpu_seconds(self):
        """Used so far by all of the cluster's processes."""
        pids, ticks = [self._process.pid], 0
        for pid in pids:
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
            pids += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return ticks / os.sysconf("SC_CLK_TCK")

    def config(self, user=None, **cluster):
        """A kubeconfig as a mapping; by default the administrator's."""
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file), **cluster}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": {"token": self.token} if user is None else user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        }

    def _write_credentials(self):
        # The second user starts without rights and, unlike the administrator, is subject to flow control.
        self.token, self.user_token = secrets.token_hex(16), secrets.token_hex(16)
        self.ca = pki.issue("lab-ca")
        self.ca_file, _ = self.ca.save(self.folder / "ca")
        pki.issue("apiserver", self.ca, ["127.0.0.1", "localhost", ADDRESS]).save(self.folder / "server")
        pki.issue("service-accounts").save(self.folder / "accounts")
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,1,system:masters\n{self.user_token},user,2\n")
        self.kubeconfig = self.folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(self.config()))
        (self.folder / "inside.kubeconfig").write_text(json.dumps(self.config(server=f"https://127.0.0.1:{PORT}")))

    def _spawn(self, programs, door, control):
        as_user = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
        unshare = ["unshare", *as_user, "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        start = "import sys, lab.inside; lab.inside.main(*sys.argv[1:])"
        env = {
            "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin",
            "PYTHONPATH": str(Path(__file__).parents[1]),
            **GO_SETTINGS,
        }
        if self.node == "real":
            env.pop("GOMAXPROCS", None)  # tests count on the kubelet to report a crash within seconds
        with open(self.folder / "lab.log", "w") as log:
            return subprocess.Popen(
                [*unshare, sys.executable, "-c", start, programs, self.node, str(door), str(control)],
                cwd=self.folder,
                env=env,
                pass_fds=(door, control),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _ask(self, request):
        self._control.send(request)
        return self._await_answer()

    def _await_answer(self):
        answer, descriptors, _, _ = socket.recv_fds(self._control, 16, 1)
        if not answer:
            tails = [
                f"--- {log.name}\n" + "\n".join(log.read_text(errors="replace").splitlines()[-6:])
                for log in sorted(self.folder.glob("*.log"))
            ]
            advice = "The test cluster did not start. It needs Linux, and root or unprivileged user namespaces."
            raise LabError("\n".join([advice, *tails]))
        return descriptors
