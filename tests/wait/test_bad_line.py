"""On a line that trickles or falls silent, the deadline holds and no sound object is blamed."""

import secrets

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._engine.watch.feeds import Feeds
from lab.api import until
from support import objects as o
from support.line import Line

READY = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
UNREADY = {"status": {"conditions": [{"type": "Ready", "status": "False", "message": "starting"}]}}


@pytest.fixture
def line(cluster):
    line = Line(cluster)
    yield line
    line.close()


@pytest.fixture
def once_watching(space, monkeypatch):
    """Does something at the moment when the task's first watch has been opened."""
    actions, follow = [], Feeds.follow

    def first_turn(feeds, items):
        follow(feeds, items)
        if actions:
            until(lambda: all(watch._reply is not None for watch in feeds._watches.values()))
        while actions:
            actions.pop(0)()

    monkeypatch.setattr(Feeds, "follow", first_turn)
    return lambda *given: actions.extend(given)


@pytest.fixture
def widget(space):
    space.apply(o.crd(space.group)).ok()
    return {**o.widget(space.group), **UNREADY}


@pytest.mark.parametrize("read_as", ["object", "list"])
def test_reply_that_trickles_is_not_read_to_its_end(space, line, read_as):
    big = [o.config_map(f"c{n}", key=secrets.token_urlsafe(600_000)) for n in range(1 if read_as == "object" else 5)]
    space.apply(*big).ok()
    line.down = 20_000
    message = space.apply(*big, kubeconfig=line.kubeconfig, wait_timeout=3).error()
    assert "its reply came too slowly" in message
    assert line.carried["down"] < 500_000


def test_slow_line_is_no_failure_while_there_is_time(space, line):
    """The request takes longer than a connection may take to open."""
    line.down = line.up = 80_000
    space.apply(o.config_map(key=secrets.token_urlsafe(600_000)), kubeconfig=line.kubeconfig).ok()


def test_request_that_trickles_ends_at_the_deadline(space, line):
    line.up = 20_000
    big = o.config_map(key=secrets.token_urlsafe(600_000))
    assert "timed out" in space.apply(big, kubeconfig=line.kubeconfig, wait_timeout=6).error()
    assert line.carried["up"] < 500_000


@pytest.mark.parametrize("task", ["apply", "wait by name", "wait by kind"])
def test_object_that_got_ready_behind_a_silent_watch_is_ready(space, line, widget, once_watching, task):
    space.apply(widget, wait=False).ok()
    once_watching(line.fall_silent, lambda: space.patch("widgets", "w", READY))
    params = {"kubeconfig": line.kubeconfig, "wait_timeout": 4}
    if task == "wait by kind":
        result = space.wait(kinds=[f"Widget.{space.group}"], **params)
    else:
        result = (space.apply if task == "apply" else space.wait)(widget, **params)
    assert result.ok().summary["ready"] == 1


def test_object_that_went_behind_a_silent_watch_is_gone(space, line, once_watching):
    held = o.config_map(meta={"finalizers": ["example.com/hold"]})
    space.apply(held).ok()
    once_watching(line.fall_silent, lambda: space.patch("configmaps", "settings", {"metadata": {"finalizers": None}}))
    space.apply(held, state="absent", kubeconfig=line.kubeconfig, wait_timeout=4).ok()


def test_object_that_broke_behind_a_silent_watch_is_not_green(space, line, widget, once_watching):
    other = {**o.widget(space.group, "other"), **READY}
    space.apply(widget, other, wait=False).ok()
    once_watching(
        line.fall_silent, lambda: space.patch("widgets", "w", READY), lambda: space.patch("widgets", "other", UNREADY)
    )
    message = space.wait(widget, other, kubeconfig=line.kubeconfig, wait_timeout=4).error()
    assert ("/other is not ready" in message, "/w is not ready" in message) == (True, False)


def test_line_that_stays_silent_is_blamed(space, line, widget, once_watching):
    once_watching(lambda: line.fall_silent(new_ones_too=True), lambda: space.patch("widgets", "w", READY))
    result = space.apply(widget, kubeconfig=line.kubeconfig, wait_timeout=4)
    assert "cannot be read: Cannot reach" in result.error()
    assert len(result.causes) == 1
