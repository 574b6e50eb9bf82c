"""The controller's side of our tasks: what only Ansible can do, such as templates, vault and variables.

Beside the entry points, only this package imports Ansible. It hands plain values to the logic below it.
"""

from ansible.errors import AnsibleError
from ansible.release import __version__

# Before any of our other files is read: the Python of an older core may not even know their syntax.
if tuple(map(int, __version__.split(".")[:2])) < (2, 16):
    raise AnsibleError(f"convoy.k8s needs ansible-core 2.16 or later, and this is {__version__}: upgrade it.")
