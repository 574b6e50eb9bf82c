# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _deploy_tags
short_description: Read the tags of the deploy playbook
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Private. It may change in any release; use the playbook C(convoy.k8s.deploy).
options: {}

"""

EXAMPLES = r"""
# Not for use outside this collection.
"""
