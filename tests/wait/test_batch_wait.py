"""k8s_batch_wait, on the simulated node."""

import itertools
import time

import pytest

from lab.api import until
from support import objects as o

pytestmark = pytest.mark.oldest
NOWHERE = {"nodeSelector": {"none": "here"}}


def labelled(obj, **labels):
    obj["metadata"]["labels"] = labels
    return obj


def test_definition_is_awaited_without_a_write_even_before_it_exists(space):
    def someone():
        until(lambda: any("watch=" in line for line in space.gateway.requests))
        space.create("deployments", o.deployment(delay=1))
        space.create("customresourcedefinitions", o.crd(space.group))
        time.sleep(1)
        space.create("widgets", o.widget(space.group))

    assert "/web does not exist" in space.wait(o.deployment(), wait_timeout=0).error()
    space.gateway.requests.clear()
    space.meanwhile(someone)
    result = space.wait(o.deployment(), o.widget(space.group)).ok()
    assert (result.changed, result.summary["ready"], space.writes) == (False, 2, [])
    assert result.msg == "2 objects: 2 ready."


def test_kinds_and_selectors_with_objects_that_come_and_go(space):
    space.create("deployments", labelled(o.deployment("doomed", pod=NOWHERE), app="shop"))
    space.create("deployments", o.deployment("unrelated", pod=NOWHERE))

    def someone():
        until(lambda: any("watch=" in line for line in space.gateway.requests))
        space.create("deployments", labelled(o.deployment("successor", delay=1), app="shop"))
        space.delete("deployments", "doomed")

    space.meanwhile(someone)
    result = space.wait(kinds=["deploy", "StatefulSet.apps"], label_selectors=["app=shop"]).ok()
    assert [(record["name"], record["status"]) for record in result.objects] == [("successor", "ready")]


def test_one_shot_says_what_is_wrong_in_a_namespace(space):
    space.apply(
        o.deployment("fine"),
        o.deployment("stuck", pod=NOWHERE),
        o.claim(),
        o.job(exit_code=9),
        fail_fast=False,
        wait_timeout=3,
    )
    result = space.wait(wait_timeout=0)
    assert {record["name"] for record in result.objects} == {"stuck", "data", "migrate"}
    for expected in ("cannot be scheduled", "StorageClass missing", "exit code 9"):
        assert expected in result.error()


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, "There is no workload"),
        ({"kinds": ["Deployment"], "label_selectors": ["a=b"]}, "There is no Deployment with the labels a=b"),
        ({"kinds": ["Deplyment"]}, "does not serve Deplyment"),
        ({"kind": "Secret", "name": "x"}, "/x does not exist"),
    ],
)
def test_nothing_to_wait_for_is_not_green(space, params, expected):
    assert expected in space.wait(wait_timeout=0, **params).error()


def test_rewrite_loop_is_reported_with_managers_and_fields(space):
    space.apply(o.account("app", "mine"), o.config_map("calm"), o.deployment()).ok()
    turns = itertools.cycle([("operator", ["mine"]), ("openshift", ["mine", "injected"])])

    def fight():
        manager, names = next(turns)
        space.patch("serviceaccounts", "app", {"imagePullSecrets": [{"name": name} for name in names]}, manager)

    space.controller(fight, every=0.2)
    time.sleep(1)
    result = space.wait(wait_timeout=0).ok()
    [loop] = result.rewrites
    assert (loop["object"], loop["fields"]) == (f"ServiceAccount {space.name}/app", ["imagePullSecrets"])
    assert "openshift, operator keep changing imagePullSecrets" in result.warnings[0]


def test_selector_that_matches_only_the_pods_of_a_workload(space):
    space.create("deployments", o.deployment(pod=NOWHERE))
    assert "cannot be scheduled" in space.wait(label_selectors=["app=web"], wait_timeout=4).error()
    assert "No document has" in space.wait(o.deployment(), label_selectors=["a=b"]).error()
