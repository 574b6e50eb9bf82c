"""What objects from the server share, and what they must not."""

import copy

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
    ("api_version", "stored", "declared", "is_shared"),
    [("v1", "x", "x", True), ("v1", "x", "y", False), ("example.com/v1", True, 1, False)],
)
def test_only_equal_text_is_shared_with_the_document(api_version, stored, declared, is_shared):
    obj, document = {"apiVersion": api_version, "data": {"a": stored}}, {"data": {"a": declared}}
    repeats.share_data(obj, document)
    assert (obj["data"] is document["data"]) == is_shared
