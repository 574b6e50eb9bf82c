# SPDX-License-Identifier: GPL-3.0-or-later
"""Documentation of the options that several modules share. Private."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - A path, several paths joined by C(:), or the kubeconfig itself as a mapping or as text.
        Several files are merged as kubectl merges them.
      - On a local connection a path is also looked for in C(files/), and may be vaulted.
      - Without it, E(K8S_AUTH_KUBECONFIG) is used, then E(KUBECONFIG), then the Pod's own service account,
        then C(~/.kube/config).
    type: raw
  context:
    description: The kubeconfig's context to use. Also E(K8S_AUTH_CONTEXT).
    type: str
  host:
    description:
      - The API server's URL. Also E(K8S_AUTH_HOST).
      - With O(api_key), with O(username) and O(password), or with O(client_cert) and O(client_key),
        no kubeconfig is read.
    type: str
  api_key:
    description: A bearer token. Also E(K8S_AUTH_API_KEY).
    type: str
  username:
    description: The user for basic authentication. Also E(K8S_AUTH_USERNAME).
    type: str
  password:
    description: The password for basic authentication. Also E(K8S_AUTH_PASSWORD).
    type: str
  validate_certs:
    description: Whether to verify the server's certificate. Also E(K8S_AUTH_VALIDATE_CERTS) or E(K8S_AUTH_VERIFY_SSL).
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The file with the cluster's CA. Also E(K8S_AUTH_CA_CERT) or E(K8S_AUTH_SSL_CA_CERT).
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The file with a client certificate. Also E(K8S_AUTH_CLIENT_CERT) or E(K8S_AUTH_CERT_FILE).
    type: path
    aliases: [cert_file]
  client_key:
    description: The file with that certificate's key. Also E(K8S_AUTH_CLIENT_KEY) or E(K8S_AUTH_KEY_FILE).
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of an HTTP, HTTPS or SOCKS5 proxy. SOCKS5 needs PySocks.
      - Without it, E(K8S_AUTH_PROXY) is used, then the kubeconfig's C(proxy-url), then E(HTTPS_PROXY) with E(NO_PROXY).
    type: str
  no_proxy:
    description: Hosts, domains, addresses and CIDR ranges to reach directly, with commas. Also E(K8S_AUTH_NO_PROXY).
    type: str
  proxy_headers:
    description: Headers for the proxy.
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for C(Proxy-Authorization). Also E(K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH).
        type: str
      basic_auth:
        description: C(user:password) for C(Authorization). Also E(K8S_AUTH_PROXY_HEADERS_BASIC_AUTH).
        type: str
      user_agent:
        description: The C(User-Agent). Also E(K8S_AUTH_PROXY_HEADERS_USER_AGENT).
        type: str
  persist_config:
    description: Whether to save a refreshed C(auth-provider) token in its kubeconfig. Also E(K8S_AUTH_PERSIST_CONFIG).
    type: bool
  impersonate_user:
    description: The user to act as. Also E(K8S_AUTH_IMPERSONATE_USER).
    type: str
  impersonate_groups:
    description: The groups to act as. Also E(K8S_AUTH_IMPERSONATE_GROUPS), with commas.
    type: list
    elements: str
requirements:
  - python >= 3.9
  - PyYAML, best with libyaml
  - urllib3 >= 1.26
  - jmespath, for expressions in O(wait_rules)
  - kubernetes >= 24.2.0, for a kubeconfig with an C(auth-provider)
notes:
  - A play's C(module_defaults) for C(kubernetes.core.k8s) or its group are honoured for the connection options and
    O(namespace). The group C(convoy.k8s.k8s) reaches the modules of both collections.
  - On a local connection the work is done in the controller's process, and progress is shown as it goes. With another
    connection, C(become), C(async) or another Python interpreter, the same code runs as a module, without progress.
"""

    INPUT = r"""
options:
  resource_definition:
    description: YAML or JSON text with any number of documents, one object as a mapping, or a list of either.
    type: raw
    aliases: [definition, inline]
  src:
    description:
      - A file, a folder, an C(http), C(https) or C(ftp) URL, or a list of them. It is never templated.
      - A URL may hold a login, which is not shown. For a private CA, set E(SSL_CERT_FILE) in the task's environment.
      - A folder gives all its C(.yaml), C(.yml) and C(.json) files, at any depth. One that has a kustomization is
        built with C(kustomize), or else C(kubectl).
    type: raw
  remote_src:
    description:
      - With V(false), O(src) is read on the controller, is looked for in C(files/) too, and may be vaulted.
        With V(true), it is read where the task runs.
      - The default is V(false) on a local connection and V(true) on any other.
    type: bool
  template:
    description:
      - A Jinja template, looked for in C(templates/) on the controller, or a list of them. It may be vaulted.
      - An entry may be a mapping of C(path) and any of C(newline_sequence), C(variable_start_string),
        C(variable_end_string), C(block_start_string), C(block_end_string), C(trim_blocks) and C(lstrip_blocks).
      - A key whose whole value is C(omit) is left out.
    type: raw
  api_version:
    description: For documents that have no C(apiVersion). The group may be left out if only one serves the kind.
    type: str
    default: v1
    aliases: [api, version]
  kind:
    description: For documents that have no C(kind). A plural or short name will do.
    type: str
  name:
    description: For documents that have no name. With O(kind) it names an object without a definition.
    type: str
  namespace:
    description:
      - For documents that have none, and where objects are selected by kind or label.
      - Without it, the context's namespace is used, and then C(default).
    type: str
  label_selectors:
    description:
      - Only documents whose labels match all of these are used.
      - Where a kind is given without a name, they select among the objects in the cluster.
    type: list
    elements: str
  concurrency:
    description: How many requests may be in flight, from 1 to 256. Watches do not count.
    type: int
    default: 16
  return_objects:
    description: Whether to return whole objects in RV(result) for several documents too.
    type: bool
    default: false
  reveal_secrets:
    description: Whether RV(result) keeps a Secret's C(data), a SASDeployment's C(userContent) and Helm values.
    type: bool
    default: false
  hidden_fields:
    description: Paths to leave out of RV(result) and any diff, such as C(spec.containers[0].env) or C(data[app.json]).
    type: list
    elements: str
"""

    WAITING = r"""
options:
  wait_timeout:
    description:
      - One deadline in seconds for the whole task, retries and waiting included.
      - A container without a readiness probe that starts just before it is watched for up to 10 seconds more.
      - With V(0), each object is tried once and judged as it stands.
    type: int
    default: 300
"""

    GIVING_UP = r"""
options:
  give_up_after:
    description:
      - Ends the wait, red, once the whole batch has reached nothing new for this many seconds. Restarts and repeated
        events are not new. A pull, a scale-up, a running Job and a container's declared time to start hold the clock,
        and each crashing container gets one more try after the last progress.
      - An image that the registry denies or lacks for all Pods of a workload ends it after this long in any case.
      - Without it, what may still heal is awaited until O(wait_timeout).
    type: int
    version_added: 1.1.0
"""

    RULES = r"""
options:
  wait_rules:
    description:
      - Your own readiness rules. They come before all others, and one with a name comes before one without.
    type: list
    elements: dict
    suboptions:
      kind:
        description: The kind that this is for, as C(Kind) or C(Kind.group).
        type: str
        required: true
      name:
        description: Limits the rule to the objects of this name.
        type: str
      ready:
        description: A JMESPath expression on the object, or V(true) for ready at once. Without it the usual rule holds.
        type: raw
      failed:
        description: A JMESPath expression for a state that cannot heal.
        type: raw
      message:
        description: A JMESPath expression for the text to show while the object is not ready.
        type: str
"""

    WAIT = r"""
options:
  wait_sleep:
    description: Accepted from kubernetes.core, and without effect, since changes are watched and not polled.
    type: int
    default: 5
  wait_condition:
    description:
      - A status condition to wait for, in place of the usual rule. It holds for the objects that can have it;
        the others keep their usual rule.
    type: dict
    suboptions:
      type:
        description: The condition's type. Without it the option has no effect.
        type: str
      status:
        description: The status that the condition must have, which is V(true), V(false) or V(Unknown).
        type: raw
        default: true
      reason:
        description: The reason that the condition must give.
        type: str
"""

    FAIL_FAST = r"""
options:
  fail_fast:
    description:
      - Whether to end the wait when an object is refused or reaches a state that cannot heal, such as a failed Job.
        A crash loop or an unschedulable Pod may recover, and is awaited.
    type: bool
    default: true
"""

    PRESERVE = r"""
options:
  preserve:
    description:
      - Fields that you share with a controller, beside the built-in ones. A value is ours until someone else
        changes it. In a list, their entries stay, and ours come and go with the definition.
    type: list
    elements: dict
    suboptions:
      kind:
        description: The kind that this is for, as C(Kind) or C(Kind.group), or V(*) for all.
        type: str
        required: true
      path:
        description: Such as C(spec.replicas) or C(spec.template.spec.containers[*].resources).
        type: str
        required: true
      name:
        description: Limits the rule to the objects of this name.
        type: str
"""

    HELM = r"""
options:
  rollback_despite:
    description:
      - Names of hooks and Jobs that change no data, and so do not stand in the way of O(rollback). V(*) stands for any
        characters.
    type: list
    elements: str
    version_added: 2.0.0
  drift:
    description:
      - What to do about edits to the objects of a release that needs no upgrade.
      - V(correct) names each object, field and manager, and puts the release's values back as far as O(on_conflict)
        allows. It makes no revision and runs no hook. V(warn) only names them.
      - V(fail) writes nothing and is red. It also stops an upgrade that would overwrite an edit.
    type: str
    default: correct
    choices: [correct, fail, warn, ignore]
    version_added: 1.1.0
  upgrade_crds:
    description:
      - Whether a chart's C(crds/) are applied before the release, which Helm does only when it installs.
      - A CRD never loses a version or field that stored objects use.
      - With V(false), an install or upgrade warns if the cluster's differ.
    type: bool
    default: true
    version_added: 1.1.0
  reveal_values:
    description:
      - Whether a diff shows the rendered objects line by line.
      - Secrets, values that also go into a Secret, and what looks like a credential are masked.
    type: bool
    default: false
    version_added: 1.1.0
  binary_path:
    description: The helm program.
    type: str
    default: helm
"""
