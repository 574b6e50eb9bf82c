"""One task at a time, through pytest-ansible. What needs a play is in test_playbooks."""

import sys
import venv

import pytest

from support import objects as o
from support.charts import save_chart

SYSLOG = """
import pathlib, sys, syslog
sys.modules["systemd"] = None
syslog.syslog = lambda level, text: open(pathlib.Path(__file__).with_name("syslog"), "a").write(text)
"""


@pytest.fixture
def task(ansible_adhoc, tmp_path):
    def run(module, python=sys.executable, /, **arguments):
        inventory = tmp_path / "hosts"
        inventory.write_text(f"here ansible_python_interpreter={python}")
        host = ansible_adhoc(inventory=str(inventory), host_pattern="here", connection="local").here
        return getattr(host, module)(**arguments)["here"]

    return run


@pytest.fixture
def other_python(tmp_path):
    """With it, a task runs as a module. It has no library."""
    venv.create(tmp_path / "bare", symlinks=True)
    return tmp_path / "bare/bin/python"


def test_apply_again_and_wait(task, space):
    where = {"namespace": space.name, "kubeconfig": str(space.cluster.kubeconfig)}
    runs = [task("convoy.k8s.k8s_batch_apply", definition=o.deployment(), **where) for _ in range(2)]
    assert [(run["changed"], run["summary"]["created"]) for run in runs] == [(True, 1), (False, 0)]
    waited = task("convoy.k8s.k8s_batch_wait", kinds=["Deployment"], **where)
    assert [record["status"] for record in waited["objects"]] == ["ready"]


def test_release_again_and_removal(task, space, programs, tmp_path, monkeypatch):
    for name, value in programs.items():
        monkeypatch.setenv(name, value)
    where = {"namespace": space.name, "kubeconfig": str(space.cluster.kubeconfig)}
    release = {"name": "app", "chart": save_chart(tmp_path / "app")}
    states = ("present", "present", "absent")
    runs = [task("convoy.k8s.helm_batch", releases=[{**release, "state": state}], **where) for state in states]
    assert [run["releases"][0]["action"] for run in runs] == ["created", "unchanged", "deleted"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"namespce": "x"}, "has no option namespce. Did you mean namespace?"),
        ({"state": "gone"}, "value of state must be one of"),
        ({"wait_timeout": "soon"}, "wait_timeout"),
        ({"src": "a", "definition": {}}, "cannot be used together"),
        ({}, "There is nothing to work on"),
        ({"template": {"path": "a", "pth": 1}}, "template has no setting pth"),
    ],
)
def test_mistake_in_an_option_gets_a_message(task, arguments, message):
    result = task("convoy.k8s.k8s_batch_apply", **arguments)
    assert (result["failed"], message in result["msg"]) == (True, True), result


def test_missing_library_names_the_interpreter_and_the_command(task, other_python):
    result = task("convoy.k8s.k8s_batch_apply", other_python, definition=o.config_map())
    assert f"{other_python} -m pip install PyYAML urllib3" in result["msg"]


def test_arguments_stay_out_of_the_hosts_syslog(task, other_python):
    [libraries] = other_python.parents[1].glob("lib/*/site-packages")
    (libraries / "noting.py").write_text(SYSLOG)
    (libraries / "noting.pth").write_text("import noting")
    task("ansible.builtin.ping", other_python, data="in-plain-sight")
    task("convoy.k8s.k8s_batch_apply", other_python, definition=o.config_map(password="canary-4711"))
    logged = (libraries / "syslog").read_text()
    assert ("in-plain-sight" in logged, "canary-4711" in logged) == (True, False)
