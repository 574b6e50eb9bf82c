"""Lines as programs print them, in a namespace whose Secrets are of the kind that Crunchy's operator makes."""

import base64
import json

import pytest

from ansible_collections.convoy.k8s.plugins.module_utils._kube.masking import Redactor


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.fixture(scope="module")
def mask():
    login = json.dumps({"auths": {"registry": {"auth": encoded("robot:CANARY-of-a-registry")}}})
    data = {"password": "CANARY of a p@ss/word", "host": "db-primary.viya", "port": "5432", "config.json": login}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
    secret["data"] = {key: encoded(value) for key, value in data.items()}
    redactor = Redactor()
    redactor.learn([secret])
    # A Pod's command may hold the very sentence that it prints.
    redactor.learn_credentials([{"command": ["sh", "-c", "echo password authentication failed for user owner"]}])
    return redactor


@pytest.mark.parametrize(
    "line",
    [
        "pulling with CANARY-of-a-registry",
        '{"name":"DB_PASSWORD","value":"CANARYa"}',
        json.dumps({"message": json.dumps({"client_secret": "CANARYa"})}),
        json.dumps({"message": json.dumps({"name": "API_TOKEN", "value": "CANARYa"})}),
        "map[Authorization:[Bearer CANARYabc]]",
        "jdbc:oracle:thin:scott/CANARYa@db:1521/x",
        "+ sqlplus -S scott/CANARYa@orcl",
        "GET /c?sv=2020&sig=CANARYa%3D",
        "ldap_default_authtok = CANARYa",
        "<name>fs.s3a.secret.key</name>\n  <value>CANARYa</value>",
        "+ mysql -uroot -pCANARYa db",
        "+ ldapsearch -D cn=admin -w CANARYa -b dc=x",
        "+ redis-cli -a CANARYa ping",
        "Driver=x;UID=a;PWD={ab;CANARYa};",
        "postgres://app:p@CANARYa/x@db:5432/x",
        "cannot open jdbc:postgresql://db/x?user=a&password=CANARYa&ssl=true",
        "API_KEY_STRIPE=CANARYa",
        "machine db login app password CANARYa",
        "using Xk9CANARYq2Lm7Pz4Rt8Vw1/aB3dE6",
        "libname x oracle user=scott pw=CANARYa path=orcl;",
    ],
)
def test_masked(mask, line):
    assert "CANARY" not in mask.mask(line)


@pytest.mark.parametrize(
    "line",
    [
        "Failed to get token: connection refused",
        "error reading credentials: permission denied",
        "open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory",
        'secret "sas-consul-client" not found',
        'FATAL: password authentication failed for user "owner"',
        '{"level":"error","messageKey":"com.example.login.error"}',
        "couldn't find key password in Secret shop/login",
        "Secret shop/api-token: took data.token from kubectl-edit",
        "its depends-on batch/namespaces/shop2/Job/migrate is ignored",
        "/home/me/Projects/Shop2024/manifests/Base/web.yaml, line 3",
        "Container main of Pod db-password-rotator is waiting",
        "could not connect to db-primary.viya port 5432",
    ],
)
def test_left_readable(mask, line):
    assert mask.mask(line) == line
