"""The modules through the real ansible-playbook. The node is simulated."""

import base64
import os
import shutil
import signal
import subprocess
import textwrap

import pytest
import yaml

from lab import pki
from lab.api import until
from lab.environment import COLLECTIONS
from support import manual
from support import objects as o
from support.gateway import QuietHandler, Server
from support.playbooks import Playbooks, check
from support.shared import ROOT
from support.tasks import as_text

APPLY = "convoy.k8s.k8s_batch_apply"
CANARY = "canary-4711"


def test_role_files_templates_and_vault(space, playbooks):
    playbooks.write("roles/app/files/plain.yaml", as_text(o.config_map("plain", text="{{ $labels.pod }}")))
    playbooks.write("roles/app/files/folder/deep/vaulted.yml", as_text(o.secret(password=CANARY)))
    playbooks.write("roles/app/files/folder/README.md", "not a manifest")
    playbooks.write("roles/app/files/kubeconfig", space.cluster.config())
    playbooks.write("roles/app/templates/head.j2", "kind: ConfigMap\n")
    playbooks.write(
        "roles/app/templates/one.j2", "{% include 'head.j2' %}\n\nmetadata: {name: one}\ndata: {who: '{{ who }}'}\n"
    )
    playbooks.write(
        "roles/app/templates/two.j2", "kind: ConfigMap\nmetadata: {name: two}\ndata: {a: '[[ who ]] {{ $x }}'}"
    )
    playbooks.write("roles/app/templates/empty.j2", "{% if false %}kind: X{% endif %}")
    playbooks.write(
        "roles/app/templates/value.j2", "{{ {'kind': 'ConfigMap', 'metadata': {'name': 'value'}} | to_json }}"
    )
    flags = playbooks.vault(
        "roles/app/files/folder/deep/vaulted.yml", "roles/app/files/kubeconfig", "roles/app/templates/one.j2"
    )
    two = {"path": "two.j2", "variable_start_string": "[[", "variable_end_string": "]]"}
    common = {"namespace": space.name, "kubeconfig": "kubeconfig"}
    tasks = [
        {APPLY: {"src": "plain.yaml", **common}, "register": "one"},
        check("one.result.data.text == '{' ~ '{ $labels.pod }' ~ '}'"),
        {APPLY: {"src": ["folder"], **common}},
        {APPLY: {"template": ["one.j2", two, "value.j2"], **common}},
        {APPLY: {"template": "empty.j2", **common}, "register": "empty"},
        check("empty is not changed"),
    ]
    playbooks.write("roles/app/tasks/main.yml", tasks)
    include = [{"ansible.builtin.include_role": {"name": "app"}}]
    playbooks.play(include, *flags, "-e", "who=world", env={"KUBECONFIG": "/missing"}).ok()
    assert space.get("configmaps", "one")["data"] == {"who": "world"}
    assert space.get("configmaps", "two")["data"] == {"a": "world {{ $x }}"}
    assert space.names("configmaps") == ["one", "plain", "two", "value"]
    assert base64.b64decode(space.get("secrets", "login")["data"]["password"]).decode() == CANARY
    assert "is vaulted, and no vault password opens it" in playbooks.play(include).error()


def test_omit_in_a_template_drops_the_key(space, playbooks):
    claim = yaml.safe_dump(o.claim(storage_class="X")).replace(": X", ': "{{ sc | default(omit) }}"')
    playbooks.write("claim.j2", claim)
    playbooks.write("partial.j2", 'kind: ConfigMap\nmetadata: {name: "a-{{ omit }}"}')
    tasks = [{APPLY: {"template": name, "namespace": space.name, "wait": False}} for name in ("claim.j2", "partial.j2")]
    assert "partial.j2 as rendered, line 2: omit is only part of this value" in playbooks.play(tasks).error()
    assert "storageClassName" not in space.get("persistentvolumeclaims", "data")["spec"]


def test_inline_dates_and_a_bare_equals_through_every_input(space, playbooks):
    text = "kind: ConfigMap\nmetadata:\n  name: NAME\ndata:\n  match: =\n"
    for name in ("src", "template", "lookup"):
        playbooks.write(f"{name}.yaml", text.replace("NAME", name))
    playbooks.play(
        f"""
- {APPLY}: {{src: src.yaml}}
- {APPLY}: {{template: template.yaml}}
- {APPLY}: {{definition: "{{{{ lookup('file', 'lookup.yaml') }}}}"}}
- {APPLY}:
    inline: {{kind: ConfigMap, metadata: {{name: dates}}, data: {{day: 2024-01-02, at: 2024-01-02T03:04:05Z, 9000: x}}}}
""",
        module_defaults={"group/convoy.k8s.k8s": {"namespace": space.name}},
    ).ok()
    assert [space.get("configmaps", name)["data"] for name in ("src", "template", "lookup")] == [{"match": "="}] * 3
    assert space.get("configmaps", "dates")["data"] == {"day": "2024-01-02", "at": "2024-01-02T03:04:05Z", "9000": "x"}


def test_url_and_kustomization(space, programs, tmp_path):
    class Files(QuietHandler):
        def do_GET(self):
            found = {"/a.yaml?token=hunter2": as_text(o.config_map("fetched")).encode(), "/page": b"<!DOCTYPE html>"}
            moved = {"/broken": "http://[x/", **{f"/hop{n}": f"/hop{n - 1}" for n in range(1, 9)}, "/hop0": "/private"}
            if self.path in moved:
                return self.answer(302, b"", {"Location": moved[self.path]})
            if self.path == "/private":
                return self.answer(200 if self.headers["Authorization"] == "Basic bWU6cHc=" else 401, b"")
            return self.answer(200 if self.path in found else 404, found.get(self.path, b""))

    (tmp_path / "kustomization.yaml").write_text("namePrefix: built-\nresources: [a.yaml]\n")
    (tmp_path / "a.yaml").write_text(as_text(o.config_map("a")))
    with Server(Files) as server:
        space.apply(src=[f"{server.url}/a.yaml?token=hunter2", str(tmp_path)], env=programs).ok()
        space.apply(src=f"{server.url}/hop8".replace("//", "//me:pw@")).ok()
        assert "it wants a login" in space.apply(src=f"{server.url}/private").error()
        assert "not a URL" in space.apply(src=f"{server.url}/broken").error()
        assert "is an HTML page" in space.apply(src=f"{server.url}/page").error()
        assert f"{server.url}/b.yaml: HTTP 404." in space.apply(src=f"{server.url}/b.yaml?token=hunter2").error()
    assert space.names("configmaps") == ["built-a", "fetched"]
    assert "neither kustomize nor kubectl" in space.apply(src=str(tmp_path), env={"PATH": "/nonexistent"}).error()


def test_private_ca_of_a_url_and_unverified_cluster(space, playbooks, tmp_path):
    class Manifest(QuietHandler):
        def do_GET(self):
            self.answer(200, o.config_map())

    identity = pki.issue("files", space.cluster.ca, ["127.0.0.1"]).save(tmp_path / "files")
    with Server(Manifest, tls=identity) as server:
        assert "SSL_CERT_FILE" in space.apply(src=server.url).error()
        task = {APPLY: {"src": server.url, "namespace": space.name, "validate_certs": False}}
        assert "WARNING" not in playbooks.play([task], environment={"SSL_CERT_FILE": str(space.cluster.ca_file)}).ok()


def stand_in_plugins(playbooks):
    """A connection that is not called local, and a way to become that needs no rights. Both run on this machine."""
    documentation = 'DOCUMENTATION = "{name: %s, short_description: x, description: x, %s}"\n'
    playbooks.write(
        "connection_plugins/elsewhere.py",
        "from ansible.plugins.connection import local\nDOCUMENTATION = local.DOCUMENTATION\n"
        "class Connection(local.Connection):\n    transport = 'elsewhere'\n",
    )
    playbooks.write(
        "become_plugins/same.py",
        documentation
        % ("same", "options: {become_user: {}, become_pass: {}, become_exe: {}, become_flags: {}}")
        + "from ansible.plugins.become import BecomeBase\nclass BecomeModule(BecomeBase):\n    name = 'same'\n"
        "    def build_become_command(self, cmd, shell):\n        super().build_become_command(cmd, shell)\n"
        "        return self._build_success_command(cmd, shell)\n",
    )
    inventory = f"remote ansible_connection=elsewhere ansible_python_interpreter={playbooks.python}\n"
    return "-i", playbooks.write("hosts", inventory)


def test_same_results_through_delegation_become_async_and_environment(space, playbooks):
    playbooks.write("app.yaml", as_text(o.deployment("sas-admin-db"), o.config_map(), o.secret(password=CANARY)))
    playbooks.write("bad.yaml", as_text(o.job(exit_code=4)))
    ways = [{}, {"delegate_to": "remote"}, {"become": True, "become_method": "same"}, {"async": 120, "poll": 1}]
    common = {"namespace": space.name, "remote_src": False, "password": "admin"}
    tasks = [{APPLY: {"src": "app.yaml", **common}}]
    for n, way in enumerate(ways):
        tasks += [
            {APPLY: {"src": "app.yaml", **common}, "register": f"good{n}", **way},
            {APPLY: {"src": "bad.yaml", **common}, "register": f"bad{n}", "ignore_errors": True, **way},
            check(
                f"good{n} is not changed and good{n}.objects == good0.objects and good{n}.summary == good0.summary",
                f"good{n}.objects[0].name == 'sas-admin-db'",
                f"bad{n} is failed and bad{n}.causes == bad0.causes and 'exit code 4' in bad{n}.msg",
            ),
        ]
    environment = {"K8S_AUTH_KUBECONFIG": str(space.cluster.kubeconfig)}
    output = playbooks.play(
        tasks, *stand_in_plugins(playbooks), "-vvv", env={"KUBECONFIG": "/missing"}, environment=environment
    ).ok()
    assert output.count("Using module file") >= 6
    assert CANARY not in output


def test_src_on_another_host_says_where_it_looked(space, playbooks):
    playbooks.write("files/on-controller.yaml", as_text(o.config_map()))
    there = playbooks.write("elsewhere/on-host.yaml", as_text(o.config_map("there")))
    tasks = [
        {APPLY: {"src": str(there), "namespace": space.name}},
        {APPLY: {"src": "on-controller.yaml"}, "ignore_errors": True},
        {APPLY: {"src": "nowhere.yaml", "remote_src": False}},
    ]
    output = playbooks.play(tasks, *stand_in_plugins(playbooks), hosts="remote").error()
    assert f"does not exist on {os.uname().nodename}, where the task runs" in output
    assert "nowhere.yaml was not found on the controller" in output
    assert space.names("configmaps") == ["there"]


@pytest.mark.parametrize("key", ["group/kubernetes.core.k8s", "kubernetes.core.k8s", "group/convoy.k8s.k8s"])
def test_module_defaults_for_kubernetes_core_keep_a_renamed_task_on_its_cluster(space, playbooks, key):
    stand_in = "others/ansible_collections/kubernetes/core"
    playbooks.write(f"{stand_in}/meta/runtime.yml", "action_groups: {k8s: [k8s]}")
    playbooks.write(f"{stand_in}/plugins/modules/k8s.py", "")
    playbooks.write("intended", space.gateway.kubeconfig)
    defaults = {key: {"kubeconfig": "{{ playbook_dir }}/intended", "verify_ssl": True, "namespace": space.name}}
    is_theirs = "convoy" not in key
    defaults[key] |= {"state": "absent", "force": False, "apply": True} if is_theirs else {}
    tasks = [{"block": [{APPLY: {"definition": o.config_map()}}], "module_defaults": {"ansible.builtin.debug": {}}}]
    output = playbooks.play(tasks, env={"ANSIBLE_COLLECTIONS_PATH": f"{COLLECTIONS}:others"}, module_defaults=defaults)
    assert ("for kubernetes.core set state, apply," in " ".join(output.ok().split())) == is_theirs
    assert space.writes == [f"POST {space.path('configmaps')}?fieldManager=convoy-patch&fieldValidation=Strict"]


def test_null_variable_selects_nothing_for_deletion(space, playbooks):
    absent = {"state": "absent", "kind": "ConfigMap", "delete_all": True, "namespace": space.name}
    tasks = [
        {APPLY: {**absent, option: "{{ unset }}"}, "ignore_errors": True, "check_mode": True}
        for option in ("name", "namespace")
    ]
    output = playbooks.play(tasks, vars={"unset": None}).ok()
    assert ("name is empty" in output, "namespace is empty" in output) == (True, True)


def test_plain_output_has_what_was_removed(space, playbooks):
    usual = {"namespace": space.name, "apply_set": "app", "prune": True}
    manifests = as_text(o.config_map(a="1", b="2", c="3"), o.config_map("old"))
    tasks = [
        {APPLY: {"definition": manifests, **usual}},
        {APPLY: {"definition": as_text(o.config_map(a="1", b="2")), **usual}},
        {APPLY: {"definition": as_text(o.config_map(a="1")), **usual}, "async": 60, "poll": 1},
    ]
    output = " ".join(playbooks.play(tasks).ok().split())
    expected = ("settings: data.c", f"pruned ConfigMap {space.name}/old", "settings: data.b")
    assert [text for text in expected if text not in output] == []


def test_secrets_stay_out_of_the_most_verbose_output(space, playbooks):
    playbooks.write("broken.yaml", f"{{kind: Secret, metadata: {{name: s}}, stringData: {{password: {CANARY}: }}}}")
    playbooks.write("broken.j2", f"kind: Secret\nstringData: {{a: {CANARY}, b: {{{{ undefined_one }}}}}}")
    playbooks.write("syntax.j2", f"kind: Secret\nstringData: {{a: {CANARY}, b: {{{{ $x }}}}}}")
    playbooks.write("type.j2", f"kind: Secret\nstringData: {{a: {CANARY}, b: {{{{ 1 + [] }}}}}}")
    for name in ("unset", "wrong"):
        playbooks.write(f"{name}.j2", f"kind: Secret\nstringData: {{{{ {name} }}}}")
    nested = {"unset": {"a": CANARY, "b": "{{ undefined_one }}"}, "wrong": {"a": CANARY, "b": "{{ 1 + [] }}"}}
    given = {"inline": o.secret(password=CANARY), "config": space.cluster.config(), **nested}
    variables = playbooks.write("vars.json", given)
    good = {APPLY: {"definition": "{{ inline }}", "kubeconfig": "{{ config }}", "namespace": space.name}}
    bad = [{"src": "broken.yaml"}, {"src": "{{ inline }}"}]
    bad += [{"template": f"{name}.j2"} for name in ("broken", "syntax", "type", *nested)]
    tasks = [good, {**good, "async": 60, "poll": 1}, *({APPLY: args, "ignore_errors": True} for args in bad)]
    output = playbooks.play(tasks, "-vvvvv", "--diff", "-e", f"@{variables}").ok()
    assert "password" in output
    assert "broken.yaml, line 1" in output
    for hidden in (CANARY, base64.b64encode(CANARY.encode()).decode(), space.cluster.token):
        assert hidden not in output


def test_progress_is_live_and_no_log_silences_it(space, playbooks):
    slow = {APPLY: {"definition": o.deployment(delay=3), "namespace": space.name}}
    quiet = {APPLY: {"definition": o.deployment("quiet", delay=3), "namespace": space.name}, "no_log": True}
    output = playbooks.play([slow, quiet]).ok()
    assert output.index("waiting for Deployment") < output.index("changed: [localhost]")
    assert "/quiet" not in output


def test_failure_of_150_workloads_fits_on_one_screen(space, tmp_path):
    playbooks = Playbooks(tmp_path, space.cluster)
    stuck = [
        o.deployment(f"app-{n}", **o.mounting({"persistentVolumeClaim": {"claimName": "data"}})) for n in range(150)
    ]
    stuck.append(o.claim(storage_class="nfs"))
    [shown] = manual.blocks("text", "README")
    space.apply(*stuck, wait=False).ok()
    playbooks.write("viya.yaml", as_text(*stuck))
    task = f"- name: Deploy\n  {APPLY}:\n    src: viya.yaml\n    namespace: {space.name}\n    wait_timeout: 4"
    for result_format in ("json", "yaml"):
        output = playbooks.play(task, env={"ANSIBLE_CALLBACK_RESULT_FORMAT": result_format}).error()
        failure = output[output.index("  151 objects: 151 not") : output.index("PLAY RECAP")]
        assert output.count("Create it or correct the name") == 1
        assert sum(len(line) // 120 + 1 for line in failure.splitlines()) <= 50
        assert textwrap.indent(shown.partition(" s.\n")[2], "  ").replace("shop/", f"{space.name}/") in failure


def test_task_killed_halfway_is_finished_by_the_next_run(space, playbooks):
    def definition(prefix):
        return [o.config_map(f"{prefix}{n}") for n in range(20)]

    options = {"apply_set": "app", "prune": True, "namespace": space.name}
    space.apply(*definition("old"), **options).ok()
    args = {
        "definition": [*definition("new"), o.account("gone-later")],
        "kubeconfig": space.gateway.kubeconfig,
        **options,
    }
    play = playbooks.write("killed.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": [{APPLY: args}]}])
    stall = space.gateway.inject(r"PATCH .*/new1\?(?!.*dryRun)", lambda request: space.stopping.wait(60))
    with subprocess.Popen(
        [shutil.which("ansible-playbook", path=playbooks.env["PATH"]), play],
        env=playbooks.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    ) as process:
        until(lambda: stall.hits)
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            for pid in (process.pid, *map(int, children.read().split())):
                os.kill(pid, signal.SIGKILL)
    stall.left = 0
    assert space.apply(*definition("new"), **options).ok().summary["pruned"] == 21
    assert space.names("configmaps") == sorted(["convoy-set-app", *(f"new{n}" for n in range(20))])


def test_documented_examples(cluster, tmp_path):
    from ansible_collections.convoy.k8s.plugins.modules import k8s_batch_apply, k8s_batch_wait

    playbooks = Playbooks(tmp_path, cluster)
    shutil.copytree(ROOT / "demo/manifests", tmp_path / "manifests")
    *present, absent = yaml.safe_load(k8s_batch_apply.EXAMPLES)
    assert "failed=0" in playbooks.play([*present, *yaml.safe_load(k8s_batch_wait.EXAMPLES), absent]).ok()
