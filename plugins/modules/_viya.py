# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _viya
short_description: Take one step for a Viya
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Private. It may change in any release; use the role C(convoy.k8s.viya).
options:
  step:
    description: The step to take.
    type: str
    required: true
    choices:
      [order, build, shares, operator, deploy, wait, variables, remove, verify, stop, start, backup, status,
       support_bundle, fetch_site_config]
"""

EXAMPLES = r"""
# Not for use outside this collection.
"""
