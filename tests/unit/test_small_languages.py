"""Field paths, label selectors and no_proxy."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.convoy.k8s.plugins.module_utils._base import paths
from ansible_collections.convoy.k8s.plugins.module_utils._base.label_selectors import Selector
from ansible_collections.convoy.k8s.plugins.module_utils._cluster.proxies import choose_proxy

OBJECT = {"a": {"b.c/d": 1, "80": 2}, "list": [{"name": "x", "v": 3}, {"name": "y", "port": 80, "v": 4}]}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a[b.c/d]", [1]),
        ("a.80", [2]),
        ("a[80]", [2]),
        ("list[1].v", [4]),
        ("list[*].v", [3, 4]),
        ('.list[name="x"].v', [3]),
        ("list[port=80,protocol=TCP].v", [4]),
        ("list[7].v", []),
        ("a.80.deeper", []),
    ],
)
def test_paths(text, values):
    assert [paths.get(OBJECT, path) for path in paths.expand(OBJECT, paths.parse(text))] == values


keys = st.from_regex(r"[a-z][a-z0-9./-]{0,8}", fullmatch=True)


@given(st.lists(keys | st.integers(0, 9) | st.dictionaries(keys, keys, min_size=1).map(paths.Entry.of), min_size=1))
def test_a_printed_path_reads_back(steps):
    assert paths.parse(paths.render(tuple(steps))) == tuple(steps)


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ("a=1", True), ("a == 2", False), ("b!=1", True), ("a", True), ("!a", False), ("!b", True),
        ("x.io/k in (v, w)", True), ("a notin (1,2)", False), ("a in (1,2),!b", True), ("a=1,b=1", False),
    ],
)  # fmt: skip
def test_label_selectors(selector, matches):
    assert Selector([selector]).matches({"metadata": {"labels": {"a": "1", "x.io/k": "v"}}}) is matches


@pytest.mark.parametrize(
    ("host", "no_proxy", "proxied"),
    [
        ("10.1.2.3", "10.0.0.0/8,.example.com", False),
        ("11.1.2.3", "10.0.0.0/8,.example.com", True),
        ("api.example.com", "10.0.0.0/8, .example.com", False),
        ("api.example.com", "*.example.com", False),
        ("notexample.com", "example.com", True),
        ("api.example.com", "api.example.com:6443", False),
        ("api.example.com", "api.example.com:443", True),
        ("[fd00::1]", "fd00::/8", False),
        ("anything", "*", False),
        ("localhost", "", False),
    ],
)
def test_proxy_from_the_environment(host, no_proxy, proxied):
    env = {"https_proxy": "proxy.invalid:3128", "NO_PROXY": no_proxy}
    assert bool(choose_proxy(f"https://{host}:6443", {}, None, env)) is proxied
