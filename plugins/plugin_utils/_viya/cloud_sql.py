"""Lets each Cloud SQL proxy act as its Google service account."""

from __future__ import annotations

from ...module_utils._base import programs
from .._runs import Run

_ROLE = "roles/iam.workloadIdentityUser"


def bind_accounts(run: Run) -> None:
    settings = run.settings
    project = settings.PROVIDER_ACCOUNT
    chosen = {
        "CLOUDSDK_CORE_ACCOUNT": settings.V4_CFG_CLOUD_SERVICE_ACCOUNT_NAME,
        "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE": settings.V4_CFG_CLOUD_SERVICE_ACCOUNT_AUTH,
    }
    env = dict(settings.env)
    if all(chosen.values()):
        env.update(chosen)

    def gcloud(verb: str, account: str, *flags: str) -> str:
        command = ["gcloud", "iam", "service-accounts", verb, account, f"--project={project}", "--quiet", *flags]
        return programs.run(command, env, 120, f"gcloud {verb} for {account}").decode()

    for role, server in settings.proxied_servers.items():
        account = server["service_account"]
        member = f"serviceAccount:{project}.svc.id.goog[{settings.NAMESPACE}/sql-proxy-{role}]"
        members = (
            "--flatten=bindings[].members",
            f"--filter=bindings.role={_ROLE}",
            "--format=value(bindings.members)",
        )
        if member not in gcloud("get-iam-policy", account, *members).split():
            if not run.check_mode:
                gcloud("add-iam-policy-binding", account, f"--role={_ROLE}", f"--member={member}")
            run.did(f"sql-proxy-{role} may now act as {account}.")
