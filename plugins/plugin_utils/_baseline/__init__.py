"""The steps of the baseline role: the ingress controller, storage and other components that Viya needs of a cluster.

`plan` turns the settings and the cluster's facts into plain releases and classes, and `parts` has those installed
as a stack.
"""
