"""The cases that repeat a test for another version, way of installing or old site. Only `make test-all` runs them."""

import re

# By the start of a test's id, below tests/. One case of each matrix stays in `make test`.
_MATRICES = (
    r"helm/test_\w+\.py::\w+\[(.*-)?3(-.*)?\]",  # Helm 3, which the cases "3 then 4" run too
    r"(both|stack)/test_\w+\.py::\w+\[(.*-)?helm 3(-.*)?\]",
    r"stack/test_undoing\.py::test_a_run_that_is_cut_off\w+\[(?!14\])",
    r"stack/test_releases\.py::\w+\[all five\]",
    r"stack/test_across_parts\.py::test_an_object_that_moves\w+\[.*giver first",
    r"ansible/test_install\.py::test_install_is_small_and_runs_the_commands_of_the_manual",
    r"both/test_differential\.py::\w+\[\d-[2-9]\]",
    r"apply/test_random_edits\.py::\w+\[\w+-[1-9]\]",
    r"apply/test_bad_changes\.py::test_with_no_option\w+\[(?!bad ConfigMap value-chart)",
    r"ansible/test_upgrade\.py::\w+\[1\.0\]",
    r"ansible/test_old_host\.py",
    r"ansible/test_vault\.py::\w+\[own-as a module",
    r"apply/test_releases\.py::test_release_applies_in_one_task\w+\[(?!contour)",
    r"viya/test_old_sites\.py::(?!test_deploy_takes_over_without_harm\[v9\.11\.0-aws|test_the_old_provisioners)",
    r"viya/test_(forecast|losses)\.py::\w+\[orchestration\]",
)


def is_of_a_matrix(test_id):
    return any(re.match(pattern, test_id.removeprefix("tests/")) for pattern in _MATRICES)
