"""A stack through the real ansible-playbook: the manual's walk-through, and what only the action plugin does."""

import json
import re

import pytest

from support import manual
from support import objects as o
from support.helm_runs import own_chart
from support.playbooks import check


def test_the_walk_through(playbooks, space):
    for name, text in manual.files("stacks").items():
        playbooks.write(name, text)
    env = {"ANSIBLE_VAULT_PASSWORD_FILE": str(playbooks.vault("secrets.yml")[1]), "ANSIBLE_SHOW_CUSTOM_STATS": "1"}
    review, deploy, rotate, bad, nightly, retire, teardown = manual.commands("ansible-playbook", "stacks")
    outputs = []

    def run(argv):
        outputs.append(playbooks.command(*argv, env=env))
        return outputs[-1]

    def found(root, plural):
        return {
            one["metadata"]["name"]: one for one in space.api.get(f"/{root}/v1/namespaces/platform/{plural}")["items"]
        }

    digest = re.search(r"plan_digest: (\w+)", run(review).ok())[1]
    hand_on = re.sub(r"(?m)^\+", "", *manual.blocks("diff", "stacks"))
    playbooks.write("workflow.yml", manual.files("stacks")["site.yml"] + hand_on)
    assert re.search(rf'RUN: .*"approved": "{digest}"', run(["ansible-playbook", "workflow.yml", "--check"]).ok())
    assert space.api.get("/api/v1/namespaces/platform") is None
    run([word.replace("DIGEST", digest) for word in deploy]).ok()
    key = found("api", "secrets")["session-key"]["data"]

    playbooks.vault(playbooks.write("secrets.yml", "db_password: another-one-now"))
    run(rotate).ok()
    assert (len(found("apis/apps", "replicasets")), len(found("api", "secrets"))) == (4, 4)
    assert found("api", "secrets")["session-key"]["data"] == key
    assert "changed=0" in run(rotate).ok()

    assert re.search(r"(?s)cpu.*Rolled back: restored Release platform/api", run(bad).error())
    assert "77b01de" in run(nightly).ok()

    site = (playbooks.folder / "site.yml").read_text()
    playbooks.write("site.yml", re.sub(r".*name: reports.*\n", "", site))
    run(retire).ok()
    assert list(found("apis/apps", "deployments")) == ["api"]
    run(teardown).ok()
    assert space.api.get("/api/v1/namespaces/platform") is None
    assert not any(word in one.output for one in outputs for word in ("change-me", "another-one", "WARNING"))


def test_keys_that_are_misspelt_and_files_that_are_missing_are_told_with_all_the_rest(playbooks):
    parts = [
        {"name": "api", "chart_ref": "x", "chart_version": "1.0.0", "needs": ["bse"]},
        {"name": "base", "src": "missing/", "tempalte": "logins.j2"},
        {"name": "api", "chart": "x", "values_files": ["api.yaml.j2"]},
    ]
    playbooks.write("api.yaml.j2", "a: '{{ b }}'")
    tasks = [{"convoy.k8s.stack": {"name": "shop", "parts": parts, "host": "https://127.0.0.1:1"}}]
    output = playbooks.play(tasks).error()
    told = [
        "mean chart?",
        "mean version?",
        "mean base?",
        "mean template?",
        "missing/ was not",
        "2 parts",
        "in values_templates",
    ]
    assert [text for text in told if text not in output] == []


@pytest.mark.parametrize("where", ["in the controller's process", "as a module"])
def test_files_templates_and_vaults_reach_parts_and_releases(playbooks, space, where):
    settings = o.config_map(
        "{{ .Release.Name }}", values="{{ .Values.a }} {{ .Values.b }} {{ .Values.c }} {{ .Values.d }}"
    )
    chart = own_chart(playbooks.folder / "files/api", json.dumps(settings))["chart"]
    playbooks.write("templates/values.j2", "b: {{ word }}\nc: template\nd: {{ omit }}")
    playbooks.write("templates/base.j2", o.config_map("template", word="{{ word }}"))
    playbooks.write("files/base.yaml", o.config_map("src", word="{{ word }}"))
    flags = playbooks.vault(playbooks.write("files/values.yml", {"a": "canary-value", "b": "file", "d": "kept"}))
    release = {
        "chart": chart,
        "values_files": ["values.yml"],
        "values_templates": ["values.j2"],
        "values": {"c": "inline"},
    }
    base = {"name": "base", "src": "base.yaml", "template": "base.j2", "definition": o.config_map("definition")}
    tasks = [
        {"convoy.k8s.stack": {"name": "shop", "parts": [base, {"name": "api", **release}], "reveal_values": True}},
        {"convoy.k8s.helm_batch": {"releases": [{"name": "batch", **release}]}},
        {"convoy.k8s.stack_info": {}, "register": "found"},
        check("found.healthy", "found.stacks[0].parts | length == 2", "found.releases | length == 1"),
    ]
    variables = {"word": "rendered"}
    variables |= {"ansible_python_interpreter": playbooks.other_interpreter()} if where == "as a module" else {}
    defaults = {"group/convoy.k8s.k8s": {"namespace": space.name}}
    assert "canary" not in playbooks.play(tasks, *flags, "-v", "--diff", vars=variables, module_defaults=defaults).ok()
    data = {name: space.get("configmaps", name)["data"] for name in ("src", "template", "definition", "api", "batch")}
    assert (data["src"], data["template"]) == ({"word": "{{ word }}"}, {"word": "rendered"})
    assert data["api"] == data["batch"] == {"values": "canary-value rendered inline kept"}
