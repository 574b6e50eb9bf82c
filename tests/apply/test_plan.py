"""What a run says of its changes: the printed plan, the patches in the result, and the headers of a diff."""

import json
import subprocess

import jsonpatch
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._kube.fields import differences
from support import objects as o

CONFIGURATION = "".join(f"location /{n} {{ return 200; }}\n" for n in range(400))


def shop(version):
    env = [{"name": "LEVEL", "value": ("info", "debug")[version]}, {"name": "DB_PASSWORD", "value": f"canary{version}"}]
    text = CONFIGURATION.replace("/7 { return 200", f"/7 {{ return {200 + version}")
    return (
        o.deployment(spec={"replicas": 2 + version}, env=env),
        o.config_map("nginx", **{"nginx.conf": text, "db.ini": f"user = shop\npassword = canary{version}x\n"}),
        o.config_map(f"hashed-{('h4t8g5k9bd', '7m2fc6b92t')[version]}", same="1", colour=("red", "blue")[version]),
        o.job(script=f"echo {version}"),
        o.secret(token=f"canary-{version}-secret"),
        o.service(),
        *[o.account("old")] * (not version),
    )


def test_plan_of_a_check_and_lines_of_the_run(space):
    options, n = {"apply_set": "shop", "prune": True, "recreate_kinds": ["Job"]}, space.name
    counted, named = space.apply(*shop(0), **options).ok().plan
    assert (counted, named.startswith(f"created Deployment {n}/web, ")) == ("7 objects: 7 created", True)
    checked = space.apply(*shop(1), check=True, **options).ok()
    container = "    spec.template.spec.containers[name=main]"
    assert checked.plan[:4] == [
        "plan for 8 objects: 1 created, 4 updated, 1 unchanged, 2 pruned",
        f"would prune ConfigMap {n}/hashed-h4t8g5k9bd, ServiceAccount {n}/old",
        f"would recreate Job {n}/migrate",
        f"would restart Deployment {n}/web",
    ]
    assert checked.plan[4:] == [
        f"would update Deployment {n}/web",
        "    spec.replicas: 2 -> 3",
        f"{container}.env[name=LEVEL].value: changed",
        f"{container}.env[name=DB_PASSWORD].value: changed",
        f"would update ConfigMap {n}/nginx",
        "    data[db.ini]: changed",
        "    data[nginx.conf]: changed",
        f"would replace ConfigMap {n}/hashed-h4t8g5k9bd with hashed-7m2fc6b92t",
        "    data.colour: changed",
        f"would change Job {n}/migrate",
        f'{container}.command[2]: "echo 0" -> "echo 1"',
        f"would update Secret {n}/login",
        "    data.token: changed",
    ]
    assert [line for line in checked.progress if line in checked.plan] == checked.plan
    assert checked.objects[0]["patch"][0] == {"op": "replace", "path": "/spec/replicas", "value": 3}
    with_diff = space.apply(*shop(1), check=True, diff=True, **options).ok()
    assert (with_diff.plan, with_diff.diff[3]["after_header"]) == (checked.plan[:4], f"Job {n}/migrate (recreated)")
    discreet = space.apply(*shop(1), check=True, env={"CONVOY_HIDE_VALUES": "1"}, **options).ok()
    assert ("    spec.replicas: changed" in discreet.plan, "debug" in discreet.all_text) == (True, False)
    done = space.apply(*shop(1), **options).ok()
    assert done.plan[-2:] == [f"recreated Job {n}/migrate", f"restarted Deployment {n}/web"]
    assert "canary" not in checked.all_text + with_diff.all_text + done.all_text
    assert space.apply(*shop(1), **options).ok().plan == []


def test_plan_is_capped(space):
    def many(value):
        return [o.config_map(f"m{n}", **{f"k{k}": value for k in range(40)}) for n in range(30)]

    space.apply(*many("a")).ok()
    result = space.apply(*many("b"), check=True).ok()
    assert (len(result.plan) < 150, "more objects" in result.plan[-1], len(result.objects[-1]["patch"])) == (
        True,
        True,
        40,
    )


NAMED = st.lists(st.fixed_dictionaries({"name": st.sampled_from("abcd"), "v": st.integers(0, 2)}), max_size=4)
TREES = st.recursive(
    st.integers(0, 2) | st.booleans() | NAMED,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "y", "a/b", "~"]), inner),
    max_leaves=8,
)


@given(TREES, TREES)
def test_patch_leads_from_before_to_after(old, new):
    before, after = (o.widget("example.com", tree=tree) for tree in (old, new))
    changes = differences(before, after)
    patched = jsonpatch.apply_patch(before, [change.as_operation() for change in changes])
    assert json.dumps(patched, sort_keys=True) == json.dumps(after, sort_keys=True)


def test_diff_false_hides_values_and_a_json_callback_gets_only_json(playbooks, space):
    space.apply(o.config_map(meta={"labels": {"colour": "red"}})).ok()
    blue = o.config_map(meta={"labels": {"colour": "blue"}})
    task = {"convoy.k8s.k8s_batch_apply": {"definition": blue, "namespace": space.name}}
    checked = {**task, "check_mode": True}
    output = playbooks.play([checked, {**checked, "diff": False}, {"block": [checked], "diff": False}]).ok()
    assert (output.count('labels.colour: "red" -> "blue"'), output.count("labels.colour: changed")) == (1, 2)
    callback = "from ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase):\n"
    callback += "    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, 'stdout', 'one'\n"
    callback += "    def v2_playbook_on_stats(self, stats): print('{}')\n"
    (playbooks.folder / "callback_plugins").mkdir()
    (playbooks.folder / "callback_plugins/one.py").write_text(callback)
    play = playbooks.write("play.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": [checked]}])
    env = {**playbooks.env, "ANSIBLE_STDOUT_CALLBACK": "one"}
    done = subprocess.run(["ansible-playbook", play], env=env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (json.loads(done.stdout), "would update" in done.stderr) == ({}, True)


def test_patches_change_documents_on_their_way_in(space):
    patches = [
        {"kind": "Deployment", "name": "web", "patch": [{"op": "add", "path": "/spec/replicas", "value": 0}]},
        {"kind": "secret", "patch": "- {op: move, from: /stringData/a, path: /stringData/b}"},
    ]
    runs = [space.apply(o.deployment(), o.secret(a="x"), patches=patches).ok().changed for _ in range(2)]
    assert (runs, list(space.get("secrets", "login")["data"])) == ([True, False], ["b"])
    assert space.get("deployments", "web")["spec"]["replicas"] == 0


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"name": "logn"}, "is for Secret logn, and there is no such document. Did you mean login?"),
        ({"kind": "Service"}, "there is no such document"),
        (
            {"patch": [{"op": "replace", "path": "/stringData/b", "value": 1}]},
            "replace at '/stringData/b' finds no such",
        ),
        ({"patch": [{"op": "add", "path": "/spec/a/b", "value": 1}]}, "finds no such place"),
        ({"patch": [{"op": "remove", "path": "stringData"}]}, "A path starts with /"),
        ({"patch": [{"op": "test", "path": "/stringData/a", "value": "x"}]}, "has failed"),
        ({"patch": [{"op": "set", "path": "/a"}]}, "is no operation"),
        ({"patch": {"spec": {}}}, "is not a list of operations"),
        ({"patch": [{"op": "replace", "path": "/metadata", "value": 1}]}, "metadata"),
    ],
)
def test_patch_that_does_not_fit_writes_nothing(space, row, expected):
    usual = {"kind": "Secret", "patch": [{"op": "remove", "path": "/stringData/a"}]}
    result = space.apply(o.config_map(), o.secret(a="canary"), patches=[{**usual, **row}])
    assert (expected in result.error(), space.writes, "canary" in result.all_text) == (True, [], False)


def test_plan_and_patch_name_the_keys_of_config_maps_and_env_and_only_a_diff_shows_values(space):
    def version(text, **more):
        env = [{"name": "BANNER", "value": text}, *({"name": name, "value": text} for name in more)]
        return o.config_map(API_KEY_STRIPE=f"canary-{text[::-1]}", banner=text, **more), o.deployment(env=env)

    space.apply(*version("first-words")).ok()
    planned = space.apply(*version("other-words", MORE="other-words"), check=True).ok()
    assert ("words" in planned.all_text, "canary" in planned.all_text) == (False, False)
    assert {"data.API_KEY_STRIPE: changed", "data.banner: changed", "data.MORE: added"} <= set(
        map(str.strip, planned.plan)
    )
    shown = space.apply(*version("other-words"), check=True, diff=True).ok().all_text
    assert ("other-words" in shown, "canary" in shown) == (True, False)
