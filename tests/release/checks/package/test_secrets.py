import pytest
from hypothesis import given
from hypothesis import strategies as st

from relhyg.release.checks.package import secrets

# These are put together here, so that no scanner takes this file for a leak.
LETTERS = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
TOKEN = f"npm_{LETTERS}"
HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY = f"{HEADER}\n{LETTERS * 2}\n"


def find(path, text):
    return secrets.find(path, [text.encode()])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env", "A=1"),
        ("dist/.ENV.Production.local", "A=1"),
        ("id_ed25519", ""),
        ("cert.p12", ""),
        ("key.pem", f"\ufeff{HEADER}\nshort"),
        ("both.pem", "a certificate\n" + KEY.replace("\n", "\r\n")),
        ("locked.txt", f"the key:\n{HEADER}\nProc-Type: 4,ENCRYPTED\n\n{LETTERS * 2}"),
        ("account.json", f'{{"private_key": "{HEADER}\\n{LETTERS * 2}"}}'),
        (".npmrc", "//example.com/:_authToken = abc"),
        ("lib/.npmrc", '_auth="abc"'),
        (".yarnrc.yml", "npmAuthToken: abc"),
        (".npmrc", "registry=https://me:abc@example.com/"),
        ("bunfig.toml", '[install.scopes]\nteam = { token = "abc" }'),
        (".pypirc", "[pypi]\npassword = abc"),
        (".aws/credentials", "aws_secret_access_key=abc"),
        ("deploy/prod.env", "A=1"),
        (".git-credentials", "https://me:abc@example.com"),
        (".env.example", f"TOKEN={TOKEN}"),
        ("test/a.js", f'"ghp_{LETTERS}"'),
    ],
)
def test_secrets(path, text):
    found = find(path, text)
    assert not found.may_be_sample
    assert LETTERS not in repr(found)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env.example", "TOKEN=yours"),
        (".env.local.sample", ""),
        (".env.d.ts", ""),
        ("example.env", "TOKEN=yours"),
        (".npmrc", "registry=http://localhost:4873/\n@a:registry=https://me:${A}@example.com"),
        ("bunfig.toml", 'team = { token = "$NPM_TOKEN", url = "https://example.com:8443/@a" }'),
        ("env.js", "process.env.npm_config_registry"),
        ("id_rsa.pub", f"ssh-rsa {LETTERS * 2}"),
        ("public.pem", f"-----BEGIN PUBLIC KEY-----\n{LETTERS * 2}"),
        ("pem.js", f'if (text.startsWith("{HEADER}")) parse(text)'),
        ("README.md", f"Paste:\n{HEADER}\nMIIE...\nand set npm_{'x' * 36}"),
        (".npmrc", '//example.com/:_authToken=${NPM_TOKEN}\n_auth = "${A}"\nalways-auth=true'),
        (".npmrc", "_authToken=\r\nregistry=https://example.com"),
    ],
)
def test_no_false_alarms(path, text):
    assert find(path, text) is None


@pytest.mark.parametrize("path", ["test/key.pem", "src/__fixtures__/.env", "examples/a/.env"])
def test_keys_and_settings_of_tests_may_be_samples(path):
    assert find(path, KEY).may_be_sample


@given(st.sampled_from([KEY, f"{TOKEN} "]), st.integers(1, 110))
def test_a_secret_is_found_wherever_a_chunk_ends(secret, cut):
    data = f"{'x ' * 1000}{secret}".encode()
    assert secrets.find("a.js", [data[:-cut], data[-cut:]])


def test_messages_are_masked():
    assert secrets.masked(f"bad {TOKEN} and {KEY}") == f"bad *** and {HEADER}***"
