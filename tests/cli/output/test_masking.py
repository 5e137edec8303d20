import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relhyg.cli.output.masking import redact, redact_json
from relhyg.findings import Severity
from relhyg.system import known_secrets

TOKEN = "Zq8x7Kp2Lm9Vt4Rw6Yb3"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a@git+https://me:pw@h.example/r.git#main", "a@git+https://***@h.example/r.git#main"),
        ("https://user@corp:TOKEN@host/r", "https://***@host/r"),
        ("https://me:p@ss@h.example/r", "https://***@h.example/r"),
        ("https://me:p@s/s#?@h.example/@s/r@1.0.0", "https://***@h.example/@s/r@1.0.0"),
        ("HTTPS://TOKEN@[::1]:8/", "HTTPS://***@[::1]:8/"),
        ("socks5://me:pw@proxy:1080", "socks5://***@proxy:1080"),
        ("ssh://me:pw@h.example:team/r", "ssh://***@h.example:team/r"),
        ("user@corp:TOKEN@host", "user@corp:***@host"),
        ("me:p:w@h.example:team/r.git", "me:***@h.example:team/r.git"),
        (
            "(https://h.example/a?X-Amz=a/b&b=c&bare#x).",
            "(https://h.example/a?X-Amz=***&b=***&***#x).",
        ),
        ("https://h.example?m=a@b.example&s=x", "https://h.example?m=***&s=***"),
        ("https://h.example/?to=https://b/&s=x", "https://h.example/?to=***&s=***"),
        ("https://h.example/?ref=a?s=x&YWJj==", "https://h.example/?ref=***&***"),
        ("https://h.example/#access=x", "https://h.example/#access=***"),
        ('["http://a:b@c/","http://d:e@f/"]', '["http://***@c/","http://***@f/"]'),
        ("cut at https://me:passw", "cut at https://me:***"),
        ("/c/a@https:/me@x:pw@h.example/a.tgz?s=x", "/c/a@https:/***@h.example/a.tgz?s=***"),
        (r"C:\c\https_\me_p@w@h_80\a.tgz_s=x&t=y", r"C:\c\https_\***@h_80\a.tgz_s=***&t=***"),
        ("file:///c/git+https:/me:pw@h/r/i.js:1", "file:///c/git+https:/***@h/r/i.js:1"),
    ],
)
def test_only_the_safe_parts_of_an_address_are_shown(text, shown):
    assert redact(text) == shown
    assert redact(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://github.com/team/demo/releases/tag/@scope/name@1.2.3",
        "https://github.com/team/demo/releases?q=name&expanded=true",
        "see https://github.com/advisories/GHSA-35jh-r3h4-6jhm, or ask me@h.example?",
        "git@host:team/demo.git",
        "git+ssh://git@h.example:team/demo.git#semver:>=1.2",
        "ssh://h.example:team/demo.git",
        "name@1.2.3 @scope/name@latest alias@npm:name@beta a@npm:@s/b@^1 github:team/demo#v1",
        "http://localhost:4873/@scope/name http://registry:4873/name@1.2.3 http://127.0.0.1:4873",
        r"C:\Users\me\packages\@scope\name@latest",
        "file:///home/me/name@latest/index.js:1:2",
        '{"spec":"name@stable"}',
        "packages/a@b/package.json:12: min-release-age=3",
    ],
)
def test_harmless_text_stays(text):
    assert redact(text) == text


@settings(max_examples=500)
@given(st.text("Z9@:/?#%!$&'+,;_-", max_size=12), st.sampled_from(["h.example", "10.0.0.1:80"]))
def test_no_part_of_any_password_is_shown(middle, host):
    address = f"git+https://me:Z{middle.replace('://', '')}Z@{host}/r.git?key=Z"
    folder = address.replace("//", "/")
    windows_folder = folder.translate(str.maketrans(":?/", "__\\"))
    for text in (address, folder, windows_folder):
        assert "Z" not in redact(f"cannot fetch '{text}': gone")


@pytest.mark.parametrize("opening", ["", "a:b@", "https://", "https://a:b/", "https://h/?"])
def test_masking_takes_linear_time(opening):
    known_secrets.remember("a" * 50 + "b")
    for piece in ("_", "a", "1", "@a.", "a.", "a:", "@", "?a", "&q=", "a=", "/", "git_/", "@[:"):
        started = time.process_time()
        redact(f"{opening}{piece * (100_000 // len(piece))}@ :/")
        assert time.process_time() - started < 2, piece


@pytest.mark.parametrize(
    ("values", "secret"),
    [
        ({"//h/:_authToken": "plainword"}, "plainword"),
        ({"//h/:_password": "aHVudGVyMg"}, "hunter2"),
        ({"_auth": "bWU6aHVudGVyMg=="}, "hunter2"),
        ({"@s:_login": "me:p@ss/word"}, "p%40ss%2Fword"),
        ({"https-proxy": "me:hunter2@proxy:80"}, "hunter2"),
        ({"registry": "https://me:hunter%32@h.example"}, "hunter2"),
        ({"registry": "https://me:hunter2@h.example"}, "bWU6aHVudGVyMg=="),
        ({"@s:registry": f"https://h.example/{TOKEN}/npm/"}, TOKEN),
        ({"_authToken": TOKEN}, TOKEN[:14]),
    ],
)
def test_secrets_in_settings_are_masked_anywhere(values, secret):
    known_secrets.remember_settings(values)
    assert redact(f"npm said <{secret}>") == "npm said <***>"


def test_a_registrys_path_is_masked_only_after_its_host():
    known_secrets.remember_registry("https://h.example:8443/packages/MyProject/")
    text = "GET https://h.example:8443/packages/MyProject/demo in /packages/MyProject/"
    assert redact(text) == "GET https://h.example:8443/***/demo in /packages/MyProject/"


@pytest.mark.parametrize(
    "spec",
    [
        f"a@git+https://{TOKEN}@h.example/r.git",
        f"git+https://me:{TOKEN}@h.example/r.git",
        f"me:{TOKEN}@h.example:team/r.git",
        f"https://h.example/a.tgz?sig={TOKEN}",
        f"a@https://h.example/{TOKEN}/a.tgz",
    ],
)
def test_secrets_in_specs_are_masked_anywhere(spec):
    known_secrets.remember_spec(spec)
    assert redact(f"git said {TOKEN}") == "git said ***"


def test_ordinary_values_are_not_taken_for_secrets():
    known_secrets.remember_environment({"DB_PASSWORD": "postgres", "SSH_KEY": "/keys/id_25519"})
    known_secrets.remember_settings(
        {"_authToken": "${UNSET}", "_password": "x", "username": "myself"}
    )
    known_secrets.remember_spec("git+https://my-company@h.example/my-company/r.git#0123abcd4567")
    known_secrets.remember_spec("alias@npm:some-name@1.0.0-rc.1")
    text = "postgres /keys/id_25519 ${UNSET} x myself my-company 0123abcd4567 some-name 1.0.0-rc.1"
    assert redact(text) == text


def test_json_keeps_its_keys_and_fixed_words():
    known_secrets.remember("warning")
    masked = redact_json({"warning": (Severity.WARNING, "a warning")})
    assert json.dumps(masked) == '{"warning": ["warning", "a ***"]}'


def test_a_usage_error_is_masked(relhyg):
    result = relhyg("notes", "preview", "https://me:s3cret@h.example/")
    assert (result.code, "https://***@h.example/" in result.err) == (2, True)
