"""The steps of the viya role, and an administrator's chores. `_viya_steps` lists them.

A Viya is SAS's kustomize bases, with overlays that follow from the variables and the user's own site-config. That is
built on this host first, whichever tool then deploys it, so that a mistake shows before anything is written.
"""
