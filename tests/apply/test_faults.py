"""Faults between us and the real API server end in the right state or a clear error."""

import json
import sys
import time

import pytest

from lab import flow
from lab.api import until
from support import objects as o
from support.gateway import expire_watch, lose_reply, page, reset, status

PASSING = {
    "429": status(429, "too many requests", {"Retry-After": "1"}),
    "leader change": status(500, "etcdserver: leader changed"),
    "503": status(503, "unavailable"),
    "gateway page": page(502),
    "reset": reset,
    "lost reply": lose_reply,
}


@pytest.mark.parametrize("fault", PASSING)
def test_passing_fault_at_every_kind_of_request(space, fault):
    patterns = ["GET /version", "GET /apis/apps/v1$", "GET .*/configmaps/settings$", "PATCH .*web", "POST", "watch="]
    faults = [
        space.gateway.inject(pattern, PASSING[fault] if "watch" not in pattern or fault != "lost reply" else reset, 1)
        for pattern in patterns
    ]
    result = space.apply(o.deployment(delay=1), o.config_map(), o.obj("v1", "ServiceAccount", "app")).ok()
    assert (result.actions, [one.hits for one in faults]) == (["created"] * 3, [1] * len(patterns))


def test_outage_longer_than_one_requests_retries(space):
    space.gateway.inject("PATCH", reset, times=10)
    assert space.apply(o.config_map()).ok().actions == ["created"]


def test_retry_after_is_respected(space):
    times = []

    def throttle(request):
        times.append(time.monotonic())
        status(429, "slow down", {"Retry-After": "2"})(request)

    space.gateway.inject("PATCH", throttle, times=2)
    space.apply(o.config_map()).ok()
    assert times[1] - times[0] >= 2


def test_server_with_room_for_few_requests_is_not_flooded(space):
    """By the server's own flow control, which gives this user about three requests at a time."""
    api = space.api
    flow.admit(api, "user")
    flow.narrow_level(api, "narrow")
    flow.route(api, "narrow", "user", ["*"], level="narrow")
    kubeconfig = space.cluster.config({"token": space.cluster.user_token})
    result = space.apply(*(o.config_map(f"c{n}") for n in range(300)), kubeconfig=kubeconfig, wait_timeout=120)
    assert result.ok().summary["created"] == 300
    assert 0 < flow.count(api, "narrow", "rejected") <= 40


def test_write_whose_reply_was_lost_still_counts_as_changed(space):
    space.apply(o.account("app", "one"), o.config_map(a="1")).ok()
    for plural in ("serviceaccounts", "configmaps"):
        space.gateway.inject(rf"PATCH (?!.*dryRun).*{plural}", lose_reply, times=1)
    assert space.apply(o.account("app", "two"), o.config_map(a="2")).ok().actions == ["updated", "updated"]
    space.gateway.inject("DELETE", lose_reply, times=1)
    assert space.apply(o.config_map(), state="absent").ok().actions == ["deleted"]


def test_lost_reply_to_a_generated_name_does_not_create_two(space):
    space.gateway.inject("POST", lose_reply, times=1)
    result = space.apply(kind="ConfigMap", generate_name="x-")
    assert "may have been created" in result.error()
    assert (result.changed, len(space.names("configmaps"))) == (True, 1)


def test_fault_that_stays_is_named_at_the_deadline(space):
    space.gateway.inject("PATCH .*secrets", status(500, "etcdserver: request timed out"))
    assert (
        "HTTP 500: etcdserver: request timed out"
        in space.apply(o.secret(k="v"), o.config_map(), wait_timeout=4).error()
    )
    assert space.get("configmaps", "settings")


def test_server_that_stops_answering_ends_at_the_deadline(space):
    space.gateway.inject("PATCH", lambda request: space.stopping.wait(120))
    assert "timed out" in space.apply(o.config_map(), wait_timeout=2).error()


def test_expired_watch_is_followed_by_a_list(space):
    fault = space.gateway.inject("watch=", expire_watch, times=2)
    space.apply(o.deployment(delay=1)).ok()
    assert fault.hits == 2
    assert any("deployments?limit" in line for line in space.gateway.requests)


@pytest.mark.parametrize("code", [200, 302, 403, 404])
def test_html_page_in_place_of_the_api(space, code):
    space.gateway.inject("", page(code))
    message = space.apply(o.config_map(), state="absent", wait_timeout=3000).error()
    assert "is not a Kubernetes API server" in message
    assert "<html" not in message


def test_login_page_that_appears_during_the_wait(space):
    def log_out(request):
        space.gateway.inject("", page())
        page()(request)

    space.gateway.inject("watch=", log_out, times=1)
    assert "is not a Kubernetes API server" in space.apply(o.deployment(delay=30), wait_timeout=3).error()


def test_user_who_may_get_but_not_list_or_watch(space):
    user = space.user_with(("configmaps deployments", "get create patch delete"))
    documents = [o.deployment(delay=1), *(o.config_map(f"c{n}") for n in range(8))]
    assert space.apply(*documents, **user).ok().summary["ready"] == 9
    assert not space.apply(*documents, **user).ok().changed
    assert space.apply(*documents, state="absent", **user).ok().summary["deleted"] == 9


def test_user_without_the_right_is_told_which(space):
    assert (
        'cannot patch resource "secrets"' in space.apply(o.secret(k="v"), **space.user_with(("secrets", "get"))).error()
    )


@pytest.mark.parametrize("says_when", [True, False])
def test_tokens_that_expire_during_the_wait(space, tmp_path, says_when):
    plugin, calls = tmp_path / "plugin.py", tmp_path / "calls"
    plugin.write_text(
        "import json, time\n"
        f"open({str(calls)!r}, 'a').write('x')\n"
        "end = time.time() + 2\n"
        "when = {'expirationTimestamp': time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime(end))}\n"
        f"print(json.dumps({{'status': {{'token': str(end), **(when if {says_when} else {{}})}}}}))\n"
    )
    space.gateway.accepts = lambda header: float(header.split()[1]) > time.time()
    space.gateway.inject("watch=", status(403, "so that it keeps asking"))
    space.gateway.kubeconfig["users"][0]["user"] = {"exec": {"command": sys.executable, "args": [str(plugin)]}}
    space.apply(*(o.deployment(f"d{n}", delay=5) for n in range(4)), *(o.config_map(f"c{n}") for n in range(50))).ok()
    assert 2 <= len(calls.read_text()) <= 20  # shared by all threads


def test_token_file_is_read_again(space, tmp_path):
    token = tmp_path / "token"
    token.write_text("first\n")

    def rotate(request):
        token.write_text("second\n")
        space.gateway.accepts = lambda header: header == "Bearer second"
        request.forward()

    space.gateway.inject("PATCH", rotate, times=1)
    space.gateway.kubeconfig["users"][0]["user"] = {"tokenFile": str(token)}
    space.apply(o.deployment(delay=1)).ok()


def test_api_server_restart_in_mid_wait(own_space):
    def restart():
        until(lambda: any("watch=" in line for line in own_space.gateway.requests))
        own_space.cluster.restart_api_server()
        own_space.patch("widgets", "w", {"status": {"conditions": [{"type": "Ready", "status": "True"}]}})

    own_space.apply(o.crd(own_space.group)).ok()
    own_space.gateway.requests.clear()
    own_space.meanwhile(restart)
    unready = {**o.widget(own_space.group), "status": {"conditions": [{"type": "Ready", "status": "False"}]}}
    assert own_space.apply(unready, wait_timeout=120).ok().summary["ready"] == 1


def test_broken_aggregated_api_breaks_only_its_own_kinds(own_space):
    space = own_space
    space.create("apiservices", o.broken_api(space.group))
    until(lambda: "ServiceNotFound" in json.dumps(space.get("apiservices", f"v1.{space.group}")))
    space.apply(o.config_map()).ok()
    assert not any("/apis" in line for line in space.gateway.requests)
    for state in ("present", "absent"):  # unavailable is not the same as absent
        assert "HTTP 503" in space.apply(o.widget(space.group), state=state, wait_timeout=4).error()


@pytest.mark.parametrize(
    "document",
    [o.service(ports=[{"port": "http"}]), o.deployment(ports=[{"containerPort": "http"}])],
    ids=["Service", "Pod"],
)
def test_name_in_place_of_a_port_number_gets_advice_that_fits(space, document):
    assert "Next: Give the port's number" in space.apply(document).error()


def test_a_list_whose_continue_token_expires_is_read_anew(space):
    members = [o.config_map(name) for name in "abc"]
    space.apply(*members, apply_set="app").ok()

    def one_at_a_time(request):
        request.path = request.path.replace("limit=500", "limit=1")
        request.forward()

    expired = space.gateway.inject("GET .*/configmaps.*continue=", status(410, "the continue parameter is too old"))
    space.gateway.inject("GET .*/configmaps.*limit=500", one_at_a_time)
    assert space.apply(members[0], apply_set="app", prune=True).ok().actions == ["unchanged", "pruned", "pruned"]
    assert (space.names("configmaps"), expired.hits > 0) == (["a", "convoy-set-app"], True)
