"""Runs a command among the stand-ins that the molecule scenarios need: python -m support.stage COMMAND..."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.api import Api

from .charts import repository
from .orders_api import orders_api
from .sas_reconciler import Operator

kubeconfig = Path(os.environ["KUBECONFIG"])
config = json.loads(kubeconfig.read_text())
api = Api(
    config["clusters"][0]["cluster"]["server"], config["users"][0]["user"]["token"], kubeconfig.with_name("ca.crt")
)
with (
    tempfile.TemporaryDirectory(prefix="convoy-stage-") as folder,
    repository() as charts,
    orders_api() as orders,
    Operator(api, os.environ),
):
    stage = {"STAGE_FOLDER": folder, "STAGE_CHARTS": charts.url, "STAGE_ORDERS": orders.url}
    code = subprocess.call(sys.argv[1:], env={**os.environ, **stage})
sys.exit(code)
