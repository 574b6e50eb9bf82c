"""Ansible imports this before any of our action plugins, and so before the logic that they import."""

from ..plugin_utils._action import bytecode

bytecode.keep()
