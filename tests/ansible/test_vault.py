"""What has come out of a vault is as secret as a Secret's data, wherever it goes and however much Ansible prints."""

import json

import pytest

from support import objects as o
from support.helm_runs import own_chart
from support.playbooks import Playbooks

PLAY = """
- ansible.builtin.include_vars: included.yml
- ansible.builtin.set_fact: {joined: "to {{ of_group }}!"}
  no_log: true
- convoy.k8s.k8s_batch_apply: {src: whole.yaml}
- convoy.k8s.k8s_batch_apply: {template: plain.yaml.j2}
- convoy.k8s.k8s_batch_apply:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: inline}
      data:
        one: "{{ of_include | b64encode }}"
        two: "{{ lookup('ansible.builtin.file', 'banner.txt') }}"
        three: "{{ joined }}"
        four: "{{ ('user:' ~ of_group) | b64encode }}"
        five: "{{ (lookup('ansible.builtin.file', 'elsewhere/more.yml') | from_yaml).picked }}"
        open: in-the-open-TURN
- convoy.k8s.helm_batch:
    reveal_values: true
    releases: [{name: shop, chart: CHART, values_files: [values.yml], values: {more: "{{ of_play }}"}}]
"""


@pytest.mark.parametrize(
    ("core", "where"), [("oldest", "in the controller's process"), ("oldest", "as a module"), ("own", "as a module")]
)
def test_nothing_from_a_vault_is_shown_before_or_after_it_changes(tmp_path, space, core, where):
    playbooks = Playbooks(tmp_path, space.cluster, core)
    settings = o.config_map("chart", one="{{ .Values.motto }}", two="{{ .Values.more }}")
    chart = own_chart(playbooks.folder / "shop", json.dumps(settings))["chart"]
    playbooks.write("templates/plain.yaml.j2", o.config_map("plain", file="level: info\ngreeting: {{ of_play }}\n"))
    defaults = {"group/convoy.k8s.k8s": {"namespace": space.name}}
    for turn in "xy":
        vaulted = {
            "group_vars/all.yml": {"of_group": f"canary-group-{turn}"},
            "included.yml": {"of_include": f"canary-include-{turn}"},
            "files/whole.yaml": o.config_map("whole", motto=f"canary-whole-{turn}", pin=f"4{turn}7"),
            "files/banner.txt": f"canary-banner-{turn}\n",
            "elsewhere/more.yml": {"picked": f"canary-picked-{turn}", "other": 1},
            "files/values.yml": {"motto": f"canary-values-{turn}"},
            "value": f"canary-play-{turn}",
        }
        flags = playbooks.vault(*(playbooks.write(name, content) for name, content in vaulted.items()))
        indented = (playbooks.folder / "value").read_text().replace("\n", "\n  ")
        playbooks.write("vars.yml", f"of_play: !vault |\n  {indented}")
        keywords = {"vars_files": ["vars.yml"], "module_defaults": defaults}
        if where == "as a module":
            keywords["vars"] = {"ansible_python_interpreter": playbooks.other_interpreter()}
        tasks = PLAY.replace("CHART", chart).replace("TURN", turn)
        output = playbooks.play(tasks, *flags, "-v", "--diff", **keywords).ok()
        assert [
            word for word in ("canary", "Y2FuYXJ5", "YW5hcnkt", "bmFyeS1n", "4x7", "4y7") if word in output
        ] == [], output
        assert f"in-the-open-{turn}" in output
    assert space.get("configmaps", "chart")["data"] == {"one": "canary-values-y", "two": "canary-play-y"}


@pytest.mark.parametrize("core", ["oldest", "own"])
def test_nothing_from_a_vault_is_in_a_templates_error(tmp_path, space, core):
    playbooks = Playbooks(tmp_path, space.cluster, core)
    texts = ['{{ {"x": 1}[word] }}', "{{ word | to_datetime }}", "\n\npw: ab{{cd canarytail"]
    paths = [playbooks.write(f"templates/{number}.j2", text) for number, text in enumerate(texts)]
    flags = playbooks.vault(playbooks.write("group_vars/all.yml", {"word": "canaryword"}), paths[-1])
    tasks = [{"convoy.k8s.k8s_batch_apply": {"template": path.name}, "ignore_errors": True} for path in paths]
    output = " ".join(playbooks.play(tasks, *flags).ok().split())
    assert ("canary" in output, "[hidden]" in output, "2.j2, line 3, cannot" in output) == (False, True, True), output
