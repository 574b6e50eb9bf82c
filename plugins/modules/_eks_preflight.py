# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _eks_preflight
short_description: Run the EKS checks and report them
author: The convoy.k8s maintainers (!UNKNOWN)
description:
  - Private. It may change in any release; use the eks_preflight playbook.
options: {}

"""

EXAMPLES = r"""
# Not for use outside this collection.
"""
