"""A stack: releases and manifests as the parts of one graph, with one plan, one Lease and one report.

It has no rules of its own. `task` strings together what the engine and `_helm` offer: a pass in check mode, which is
the plan, the pass that writes, and then what leaves, or the rollback.
"""
