"""helm_batch with the real Helm 4 and 3, on the simulated node."""

import json
import socket

import pytest
import yaml

from ansible_collections.convoy.k8s.plugins.modules import helm_batch
from lab.programs import client_programs, helm_3
from support import charts
from support import objects as o
from support.helm_runs import Helm, outcomes, own_chart


@pytest.fixture(scope="module")
def repo():
    with charts.repository() as server:
        yield server.url


@pytest.fixture
def helm(space, tmp_path, repo):
    return Helm(space, tmp_path, repo, client_programs() / "helm")


@pytest.mark.parametrize("major", [3, 4])
def test_takeover_check_update_repair_and_removal(helm, major):
    helm.program = str(helm_3()) if major == 3 else helm.program
    helm.by_hand(
        "install", "app", "app", "--repo", helm.repo, "--version", "1.0.0", "--set", "password=canary-old-4711"
    )
    assert outcomes(helm(helm.app(values={"password": "canary-old-4711"})).ok()) == [("unchanged", 1)]
    changed = helm.app(version="1.10.0", values={"password": "canary-new-0815", "text": "y"})
    checked = helm(changed, check=True).ok()
    assert (outcomes(checked), checked.diff[0]["after"]["values"]["password"]) == ([("updated", 1)], "[hidden, after]")
    done = helm(changed).ok()
    assert (outcomes(done), "canary" in checked.all_text + done.all_text) == ([("updated", 2)], False)
    assert json.loads(helm.space.get("configmaps", "app")["data"]["values"])["text"] == "y"
    assert not helm({**changed, "version": None}).ok().changed
    helm.space.delete("deployments", "app")
    assert (outcomes(helm(changed).ok()), helm.space.names("deployments")) == ([("updated", 2)], ["app"])
    assert json.loads(helm.by_hand("list", "--output=json"))[0]["chart"] == "app-1.10.0"
    assert [helm({"name": "app", "state": "absent"}).ok().changed for _ in range(2)] == [True, False]
    assert helm.space.names("deployments") == []


def test_folder_archive_oci_and_values_files(helm, tmp_path):
    folder = charts.save_chart(tmp_path / "app")
    (tmp_path / "app.tgz").write_bytes(charts.packed())
    (tmp_path / "values.yaml").write_bytes("a: {b: 1, c: 1}\r\n".encode("utf-16"))
    releases = (
        {"name": "folder", "chart": folder, "values_files": [str(tmp_path / "values.yaml")], "values": {"a": {"c": 2}}},
        {"name": "archive", "chart": str(tmp_path / "app.tgz")},
        helm.app("oci", repo=helm.repo.replace("http", "oci") + "/charts", plain_http=True),
    )
    assert outcomes(helm(*releases).ok()) == [("created", 1)] * 3
    assert json.loads(helm.space.get("configmaps", "folder")["data"]["values"])["a"] == {"b": 1, "c": 2}
    (tmp_path / "app/values.yaml").write_text("delay: 0\nnodeSelector: {}\nedited: true\n")
    assert outcomes(helm(*releases).ok()) == [("updated", 2), ("unchanged", 1), ("unchanged", 1)]


def map_of(name, data):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\ndata: {data}\n"


@pytest.mark.parametrize("major", [3, 4])
def test_change_that_versions_and_stored_values_do_not_show(helm, tmp_path, major):
    helm.program = str(helm_3()) if major == 3 else helm.program
    release = own_chart(tmp_path / "app", map_of("app", "{{ toJson .Values.data }}"), "data: {a: x, b: x}")
    own_chart(tmp_path / "sub", map_of("sub", "{v: one}"))
    (tmp_path / "app/charts").mkdir()
    (tmp_path / "app/charts/sub").symlink_to(tmp_path / "sub")

    def applied(**more):
        changes = [helm({**release, **more}).ok().changed for _ in range(2)]
        return changes, {**helm.space.get("configmaps", "app")["data"], **helm.space.get("configmaps", "sub")["data"]}

    once = [True, False]
    assert applied(values={"data": {}}) == (once, {"a": "x", "b": "x", "v": "one"})
    assert applied(values={"data": {"b": None}}) == (once, {"a": "x", "v": "one"})
    assert applied(values={"data": {}}) == (once, {"a": "x", "b": "x", "v": "one"})
    (tmp_path / "sub/templates/all.yaml").write_text(map_of("sub", "{v: two}"))
    assert applied(values={"data": {}, "large": 10**20 + 1}) == (once, {"a": "x", "b": "x", "v": "two"})
    (tmp_path / "sub/templates/all.yaml").write_text(map_of("sub", "{v: three}"))
    assert applied(values={"data": {}, "large": 10**20 + 1})[1]["v"] == "three"
    applied()
    helm.by_hand("upgrade", "app", own_chart(tmp_path / "other/app", map_of("app", "{a: theirs}"))["chart"])
    assert applied() == (once, {"a": "x", "b": "x", "v": "three"})


def test_job_that_is_gone_is_no_failure_but_a_kind_that_is_gone_is(helm, tmp_path):
    space = helm.space
    space.apply(o.crd(space.group)).ok()
    release = own_chart(tmp_path / "app", f"{yaml.safe_dump(o.job())}---\n{yaml.safe_dump(o.widget(space.group))}")
    helm(release).ok()
    space.apply(o.job(), state="absent").ok()
    assert not helm(release, wait_timeout=20).ok().changed
    space.apply(o.crd(space.group), state="absent").ok()
    assert "Install the CustomResourceDefinition" in helm(release).error()


@pytest.mark.parametrize("major", [3, 4])
def test_values_that_the_server_quotes_stay_hidden(helm, tmp_path, major):
    helm.program = str(helm_3()) if major == 3 else helm.program
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
    release = own_chart(
        tmp_path / "app",
        secret + "data: {p: {{ b64enc .Values.p }}}\nstringData: {pin: {{ int .Values.pin }}{{ .Values.x }}}",
    )
    helm({**release, "values": {"p": "first", "pin": 1, "x": "x"}}).ok()
    for rehearse, said in ((None, "The rehearsal"), (False, "helm upgrade failed")):
        result = helm({**release, "values": {"p": "Canary-4711", "pin": 84736251, "x": ""}}, rehearse=rehearse)
        assert said in result.error()
        assert [text for text in ("Canary", "Q2FuYXJ5", "84736251") if text in result.all_text] == []


@pytest.mark.parametrize("check", [True, False])
def test_missing_namespace(helm, check):
    result = helm(helm.app(namespace="nowhere"), check=check)
    assert ("release create_namespace: true" in result.error(), result.changed) == (True, False)


def test_needs_and_post_install_hooks_come_after_ready_pods_and_the_rest_goes_at_once(helm):
    helm(
        helm.app("second", needs=["first"]),
        helm.app("first", values={"delay": 5}),
        helm.app("hooked", values={"delay": 5, "hook": 0}),
    ).ok()

    def created(plural, name):
        return helm.space.get(plural, name)["metadata"]["creationTimestamp"]

    def available(name):
        return next(c for c in helm.space.get("deployments", name)["status"]["conditions"] if c["type"] == "Available")[
            "lastTransitionTime"
        ]

    assert created("deployments", "second") >= available("first") > created("deployments", "hooked")
    assert created("jobs", "hooked-hook") >= available("hooked")


def test_each_failure_is_told_and_hides_no_other_result(helm):
    stuck = {"owner": "helm", "name": "stuck", "version": "1", "status": "pending-install"}
    helm.space.create("secrets", o.secret("sh.helm.release.v1.stuck.v1", {"labels": stuck}, a="b"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = helm(
            helm.app("good"),
            helm.app("stuck"),
            helm.app("far", repo=f"http://127.0.0.1:{closed.getsockname()[1]}"),
            helm.app("refusing", values={"refuse": "canary-4711"}),
            helm.app("hooked", values={"hook": 3}),
            helm.app("dependent", needs=["far"]),
        )
    assert [(r["action"], r["status"]) for r in result.releases] == [
        ("created", "ready"),
        *[("failed", "failed")] * 4,
        ("skipped", "unchecked"),
    ]
    for expected in (
        "helm uninstall stuck",
        "cannot be reached",
        "cannot use [hidden]",
        "exit code 3",
        "was left alone",
    ):
        assert expected in result.all_text


@pytest.mark.parametrize("values", [{}, {"hook": 0}])
def test_timeout_names_the_root_cause_and_leaves_nothing_pending(helm, values):
    result = helm(helm.app(values={"nodeSelector": {"none": "here"}, **values}), wait_timeout=12)
    assert "cannot be scheduled" in result.error()
    assert result.changed
    helm(helm.app()).ok()


@pytest.mark.parametrize(
    ("releases", "params", "expected"),
    [
        ([{"name": "a", "chart": "a"}], {"binary_path": "no-helm"}, "no-helm was not found on"),
        ([{"name": "a", "chart": "./charts/ap"}], {}, "./charts/ap of the release a does not exist"),
        ([{"name": "a", "chart": "charts/ap"}], {}, "If chart is a folder, check its path"),
        ([{"name": "a", "chart": "a", "version": 1.1}], {}, "Quote it"),
        (
            [{"name": "a", "chart": "a", "needs": ["b"]}, {"name": "b", "chart": "a", "needs": ["a"]}],
            {},
            "form a circle",
        ),
        ([{"name": "a", "chart": "a", "needs": ["c"]}], {}, "needs 'c', which is no release"),
        ([{"name": "a", "chart": "a", "needs": ["c"]}, {"name": "c", "state": "absent"}], {}, "this task removes"),
        ([{"name": "a", "chart": "a", "repo": "http://me:pw@127.0.0.1:9"}], {}, "holds a login"),
        ([{"name": "a", "chart": "a", "repo_username": "me"}], {}, "Give both"),
        ([{"name": "a", "chart": "/", "repo_username": "me", "repo_password": "x"}], {}, "its chart is on this host"),
        ([{"name": "a", "chart": "a", "labels": {"status": "x"}}], {}, "one of Helm's own"),
        ([{"name": "a", "chart": "a", "labels": {"team": "a,b=c"}}], {}, "which Kubernetes would refuse"),
        ([{"name": "a", "chart": "a", "history_max": -1}], {}, "0 for no limit"),
        ([{"name": "a", "chart": "a", "post_renderer": "./none"}], {}, "is no program on"),
    ],
)
def test_refusals(helm, releases, params, expected):
    assert expected in helm(*releases, **params).error()


def test_connection_is_explicit_and_values_are_on_no_command_line(helm, tmp_path):
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexec {helm.program} "$@"\n')
    spy.chmod(0o755)
    cluster = helm.space.cluster
    helm.env |= {"KUBECONFIG": "/missing", "HELM_KUBEAPISERVER": "https://127.0.0.1:9"}
    helm(
        helm.app(values={"a": "canary"}),
        binary_path=str(spy),
        kubeconfig=None,
        host=cluster.url,
        api_key=cluster.token,
        ca_cert=str(cluster.ca_file),
    ).ok()
    calls = (tmp_path / "calls").read_text()
    assert ("upgrade" in calls, "canary" in calls, cluster.token in calls) == (True, False, False)


def test_documented_example_in_process_and_as_a_module(playbooks, space):
    charts.save_chart(playbooks.folder / "files/charts/app")
    [example] = yaml.safe_load(helm_batch.EXAMPLES.replace("namespace: shop", f"namespace: {space.name}"))
    env = {"HOME": str(playbooks.folder), "ANSIBLE_ASYNC_DIR": str(playbooks.folder / "async")}
    assert "changed=1" in playbooks.play([example, {**example, "async": 120, "poll": 1}], env=env).ok()


def test_release_that_was_left_alone_is_listed_under_the_cause(helm):
    result = helm(helm.app("first", values={"hook": 3}), helm.app("second", needs=["first"]))
    assert f"Held back, and untouched: Release {helm.space.name}/second." in result.error()
    assert "held" not in [cause["reason"] for cause in result.causes]
    assert [record["action"] for record in result.objects if record["name"] == "second"] == ["skipped"]


@pytest.mark.parametrize("major", [3, 4])
def test_needed_release_stays_while_an_object_of_the_other_does(helm, tmp_path, major):
    helm.program = str(helm_3()) if major == 3 else helm.program
    held = json.dumps(o.config_map(meta={"finalizers": ["example.com/hold"]}))
    releases = helm.app("operator"), {**own_chart(tmp_path / "user", held), "needs": ["operator"]}
    helm(*releases).ok()
    result = helm(*({**release, "state": "absent"} for release in releases), wait_timeout=8)
    assert ("example.com/hold" in result.error(), "1 not gone, 1 held back" in result.msg) == (True, True)
    assert helm.space.names("deployments") == ["operator"]


def test_claim_may_stay_until_the_next_release_is_removed(helm, tmp_path):
    claim = json.dumps({**o.claim(), "metadata": {"name": "data", "finalizers": ["example.com/hold"]}})
    releases = helm.app("operator"), {**own_chart(tmp_path / "user", claim), "needs": ["operator"]}
    helm(*releases, wait=False).ok()
    result = helm(*({**release, "state": "absent"} for release in releases), wait_timeout=10)
    assert ("example.com/hold" in result.error(), helm.space.names("deployments")) == (True, [])


@pytest.mark.parametrize("waiter", ["we", "helm", "hook"])
def test_give_up_after(helm, tmp_path, waiter):
    nowhere = {"nodeSelector": {"none": "here"}}
    annotations = {"helm.sh/hook": "pre-install" if waiter == "hook" else "post-install"}
    hook = {**o.job(pod=nowhere), "metadata": {"name": "hook", "annotations": annotations}}
    objects = o.deployment(pod=nowhere), *[hook] * (waiter != "we")
    result = helm(
        own_chart(tmp_path / "stuck", "\n---\n".join(map(json.dumps, objects))), give_up_after=2, wait_timeout=3000
    )
    assert ("cannot be scheduled" in result.error(), "Gave up" in result.msg) == (True, True)


@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.parametrize(("present", "missing"), [("kind: Secret", "apiVersion"), ("apiVersion: v1", "kind")])
def test_document_without_its_type_fails_in_check_mode_and_is_not_quoted(helm, tmp_path, major, present, missing):
    helm.program = str(helm_3()) if major == 3 else helm.program
    release = own_chart(tmp_path / "app", f"{present}\nmetadata: {{name: app}}\nstringData: {{key: canary-4711}}\n")
    result = helm(release, check=True)
    assert (f"{missing} not set" in result.error(), "canary" in result.all_text) == (True, False)
