"""The first process inside a test cluster's namespaces. When it exits, the kernel ends all the others."""

import fcntl
import shutil
import socket
import struct
import subprocess
from pathlib import Path

from . import network, real_node, registry, relay, simulated_node
from .api import Api, until
from .snapshot import Snapshot

ADDRESS = "192.0.2.1"  # Endpoints and nodes may not use a loopback address
PORT = 6443
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1

ETCD = ["--unsafe-no-fsync", "--backend-batch-interval=2s", "--max-txn-ops=100000", "--log-level=error"]
API_SERVER = f"""
    --etcd-servers=http://127.0.0.1:2379 --advertise-address={ADDRESS} --secure-port={PORT}
    --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt
    --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged
    --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
    --service-account-issuer=https://kubernetes.default.svc --service-cluster-ip-range={network.SERVICES}
    --kubelet-preferred-address-types=InternalIP
""".split()
CLIENT = ["--kubeconfig=inside.kubeconfig", "--secure-port=0", "--leader-elect=false"]
FAST = ["--kube-api-qps=200", "--kube-api-burst=400"]


def main(programs, node, door, control):
    def start(program, *arguments):
        path = shutil.which(program, path=programs) or program
        with open(f"{program}.log", "a") as log:
            return subprocess.Popen([path, *arguments], stdout=log, stderr=log)

    _raise_loopback()
    relay.serve(socket.socket(fileno=int(door)), ("127.0.0.1", PORT))
    api = Api(f"https://127.0.0.1:{PORT}", Path("tokens.csv").read_text().split(",")[0], "ca.crt")
    Path("etcd").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "none", "etcd"], check=True)
    start("etcd", "--data-dir=etcd", *ETCD)
    api_server = start("kube-apiserver", *API_SERVER)
    until(api.ready, 120)
    # Nothing sends the simulated node's heartbeats, so nothing may judge it by them.
    controllers = "--controllers=*" if node == "real" else "--controllers=*,-nodelifecycle"
    keys = ["--service-account-private-key-file=accounts.key", "--root-ca-file=ca.crt"]
    # A new quota may miss an object that is made in the same moment, until it is counted again: by default in 5 min.
    start("kube-controller-manager", *CLIENT, *FAST, *keys, controllers, "--resource-quota-sync-period=10s")
    start("kube-scheduler", *CLIENT, *FAST)
    if node == "real":
        real_node.start(start, api, ADDRESS)
    elif node == "simulated":
        simulated_node.start(api)
    until(lambda: api.get("/api/v1/namespaces/default/serviceaccounts/default"), 120)

    with socket.socket(fileno=int(control)) as line:
        line.send(b"ok")
        while request := line.recv(16):
            if request == b"listen":
                with socket.create_server(("127.0.0.1", 0)) as listener:
                    socket.send_fds(line, [b"ok"], [listener.fileno()])
            elif request == b"snapshot":
                snapshot = Snapshot()
                line.send(b"ok")
            elif request == b"restore":
                snapshot.restore()
                line.send(b"ok")
            elif request == b"registries":
                registry.start(start)
                line.send(b"ok")
            else:
                api_server.kill()
                api_server.wait()
                api_server = start("kube-apiserver", *API_SERVER)
                until(api.ready, 120)
                line.send(b"ok")
    if node == "real":
        real_node.stop()


def _raise_loopback():
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        fcntl.ioctl(handle, SIOCSIFADDR, struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(ADDRESS)))
