"""What objects from the server share, and what they must not."""

import copy
import json

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._cluster import repeats


def held(*names):
    tree = {"f:data": {".": {}, **{f"f:{name}": {} for name in names}}}
    return {"metadata": {"managedFields": [{"manager": "a", "fieldsV1": tree}, {"manager": "without fields"}]}}


def test_equal_trees_become_one_and_no_value_changes():
    objects = [held("a"), held("a"), held("b"), {"kind": "Status"}]
    as_sent = copy.deepcopy(objects)
    for obj in objects:
        repeats.share_field_trees(obj)
    first, second, _ = (obj["metadata"]["managedFields"][0]["fieldsV1"] for obj in objects[:3])
    assert (objects == as_sent, first is second) == (True, True)


@pytest.mark.parametrize(
    ("generations", "value", "is_shared"),
    [((1, 1), 1, True), ((1, 1), 2, False), ((1, 2), True, False), ((None, None), True, False)],
)
def test_spec_is_shared_only_within_a_generation(generations, value, is_shared):
    earlier, later = ({"metadata": {"generation": generation}, "spec": {"on": 1}} for generation in generations)
    later["spec"]["on"] = value
    repeats.share_spec(later, earlier)
    assert (later["spec"] is earlier["spec"], later["spec"]["on"] is value) == (is_shared, True)


@pytest.mark.parametrize(
    ("stored", "declared", "is_shared"),
    [
        ({"a": ["x", {"b": 1}]}, {"a": ["x", {"b": 1}]}, True),
        ({"a": "x"}, {"a": "y"}, False),
        ({"a": [True]}, {"a": [1]}, False),
        ({"a": [1, 2]}, {"a": [1]}, False),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        ({"a": 1, "default": 2}, {"a": 1}, False),
    ],
)
def test_only_what_is_equal_is_shared_with_the_document(stored, declared, is_shared):
    obj = {"spec": {"env": [stored, {"name": "same"}], "default": 1}}
    document = {"spec": {"env": [declared, {"name": "same"}]}}
    before = json.dumps([obj, document], sort_keys=True)
    repeats.share_declared(obj, document)
    assert [a is b for a, b in zip(obj["spec"]["env"], document["spec"]["env"], strict=True)] == [is_shared, True]
    assert json.dumps([obj, document], sort_keys=True) == before
