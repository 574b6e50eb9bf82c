"""Runs a command among the stand-ins that the molecule scenarios need: python -m support.stage COMMAND..."""

import os
import subprocess
import sys
import tempfile

from . import charts

with tempfile.TemporaryDirectory(prefix="convoy-stage-") as folder, charts.repository() as repo:
    code = subprocess.call(sys.argv[1:], env={**os.environ, "STAGE_FOLDER": folder, "STAGE_CHARTS": repo.url})
sys.exit(code)
