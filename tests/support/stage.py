"""The stand-ins that a whole install needs. In a test cluster: python -m support.stage [COMMAND...]"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.api import Api

from .charts import repository
from .orders_api import orders_api
from .sas_chores import Chores
from .sas_reconciler import Operator


@contextlib.contextmanager
def stage(api, env):
    """Yields the environment variables by which the scenarios' vars files find them."""
    with (
        tempfile.TemporaryDirectory(prefix="convoy-stage-") as folder,
        repository() as charts,
        orders_api() as orders,
        Operator(api, env),
        Chores(api),
    ):
        yield {"STAGE_FOLDER": folder, "STAGE_CHARTS": charts.url, "STAGE_ORDERS": orders.url}


if __name__ == "__main__":
    kubeconfig = Path(os.environ["KUBECONFIG"])
    config = json.loads(kubeconfig.read_text())
    server, token = config["clusters"][0]["cluster"]["server"], config["users"][0]["user"]["token"]
    with stage(Api(server, token, kubeconfig.with_name("ca.crt")), os.environ) as variables:
        code = subprocess.call(sys.argv[1:] or [os.environ.get("SHELL", "sh")], env={**os.environ, **variables})
    sys.exit(code)
