"""Mangled input gives a result or one of our errors. FUZZ_ROUNDS raises the number of cases."""

import contextlib
import gzip
import json
import os
import random
import time
from pathlib import Path

import pytest

from relhyg.cache import remote
from relhyg.cli.output import masking
from relhyg.errors import RelhygError
from relhyg.formats import globs, jsonc, yaml
from relhyg.freshness.project.lockfiles import bun, npm, pnpm, yarn
from relhyg.freshness.project.lockfiles.locked import Query
from relhyg.npm import npmrc, release_notes, spec, versions
from relhyg.release.checks.package import contents, entries, recognition, rules, secrets
from relhyg.release.checks.package.facts import PackageFacts
from relhyg.release.checks.package.selection import Source
from relhyg.release.checks.pull_request import audit, commits, description, message
from relhyg.release.checks.pull_request.owned import readers, selectors
from relhyg.release.checks.shipped import notes_in_body
from relhyg.release.checks.shipped.facts import ExpectedNote
from relhyg.release.notes import body
from relhyg.release.notes.fragments import fragment, lint
from relhyg.release.notes.markdown.defuse import defuse
from relhyg.repo.release_please import Config, Package
from relhyg.settings import CheckPackageSettings, Invariant, Settings
from relhyg.system import known_secrets
from tests.support import hostile
from tests.support.page import composed
from tests.support.pull_request import facts
from tests.support.registry import pack
from tests.support.repo import note

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 400))
SCRAPS = (
    *"\"'\\/:@#*&!?|<>=^~-_.,;$%{}[]() \t\r\n\n\0é\ufeff\u0663\u00b2",
    "\n  ",
    "9" * 30,
    "null",
    "npm:",
)


def read_spec(text):
    parsed = spec.parse(text)
    versions.satisfies("1.2.3", parsed.selector)
    remote.of(parsed.selector)


def read_fragment(text):
    defuse(composed(text))
    config = Config([Package()], "", None, [])
    lint.lint(fragment.parse(note("a"), text.encode()), config, Settings())


def read_body(text):
    asked = {"body_sections": ("Summary",), "invariants": (Invariant(1, "a", ("src",)),)}
    described = facts({"src/a": (None, "x")}, settings=asked, body=text)
    description.check(described)
    audit.check(described)
    message.check(described)
    assert body.START in body.with_notes(text, "notes")


def judge_package(packed):
    is_plugin = recognition.looks_like_plugin(packed)
    entries.of(packed, is_plugin)
    source = Source(Path(), "package.json", json.dumps(packed.manifest))
    return rules.judge([PackageFacts(source, packed, CheckPackageSettings(), is_plugin=is_plugin)])


def read_manifest(text):
    paths = frozenset(["package.json", "a.js", "a.d.ts", "lib/b.js"])
    judge_package(contents.PackedContents(jsonc.parse(text, ""), paths))


def read_packed_file(text):
    for name in (".npmrc", "bunfig.toml", "a.js"):
        secrets.find(name, [text.encode()])
    secrets.masked(text)


def read_release_body(text):
    notes_in_body.missing([ExpectedNote("a.md", text[:80], text)], text)


def read_json(text):
    jsonc.parse(text, "")
    jsonc.inner_lines(text)


def mask(text):
    known_secrets.forget_all()
    known_secrets.remember_spec(text)
    known_secrets.remember_settings(dict.fromkeys(("registry", "proxy", "_auth"), text))
    masking.redact(text)


def selector(select, content):
    def read(text):
        with contextlib.suppress(selectors.UnknownSelector):
            select(content, text)

    return read


def lockfile(module):
    return lambda text: module.read(text, "").find(Query(".", "a", "^1", None))


AUDIT = "## Summary\ntext <!-- a -->\n## Invariant audit\n- 1 (a): touched — x\n```\n- 2\n```\n"
MANIFEST = {
    "name": "opencode-a",
    "version": "1.0.0",
    "main": "./a",
    "exports": {".": [{"types": "./a.d.ts", "import": "./a.js"}, None], "./x/*": "./lib/*.js"},
    "bin": {"a": "lib/b.js"},
    "dependencies": {"b": "file:../b", "c": "^1"},
    "engines": {"opencode": ">=1.2 <3"},
}
PARSERS = {
    "packed manifest": (read_manifest, json.dumps(MANIFEST)),
    "packed file": (
        read_packed_file,
        "a=https://me:${A}@h/\ntoken = ''\nnpm_a1 -----BEGIN " + "PRIVATE KEY-----\nA-b: c\\nMII",
    ),
    "release body": (
        read_release_body,
        f"{body.START}\n## A ([#1](http://h/1))\n[b](c)\n[and 2 more](d)\n{body.END}\n",
    ),
    "spec": (read_spec, "@s/a@npm:b@>=1.2.3-rc.1 <2.x || ~3.1 - 4"),
    "git spec": (read_spec, "a@git+ssh://git@h.invalid:22/a/b.git#semver:^1::path:x"),
    "secret": (mask, "a@git+https://me:p%40ss@h.invalid:8/Zq8x7Kp2/b.tgz?s=a1b2c3d4e5&ref=1#c"),
    "homepage": (
        lambda text: release_notes.link(text, text),
        "git+https://me@github.com:443/team/demo.git/tree/main?a#readme",
    ),
    "JSONPath": (
        selector(selectors.json_path, {"a": [{"b": "c", "d": [1, 2]}]}),
        "$..a[?(@.b == 'c' && @.d)]['d',e][0:1].*",
    ),
    "XPath": (
        selector(selectors.xpath, "<a><b c='d'>1</b></a>"),
        "//*[local-name()='a']/b[@c='d'][1]/text()",
    ),
    "pom": (readers.pom, '<?xml version="1.0"?><project xmlns="a"><version>1</version></project>'),
    "version markers": (
        readers.marked(),
        "1.2.3-a # x-release-please-version\nx-release-please-start-major\n1\nx-release-please-end",
    ),
    "commit override": (
        lambda text: commits.entries(commits.override_in(text) or text),
        "a\nBEGIN_COMMIT_OVERRIDE\nfeat(b)!: c\n\nRelease-As: 1.0.0\nEND_COMMIT_OVERRIDE",
    ),
    "npmrc": (
        lambda text: [npmrc.expand(value, {"A": "b"}) for value in npmrc.parse(text).values()],
        'registry = "http://h/${A}" ; c\nca[]=\\${A?}\n//h/:_authToken=${B:-c}\n[x]',
    ),
    "yarn": (
        lockfile(yarn),
        '__metadata:\n  version: 8\n"a@npm:^1, b@1":\n  resolution: "a@npm:1.0.0"\n',
    ),
    "pnpm": (
        lockfile(pnpm),
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      a: /b/1.0.0_c",
    ),
    "npm": (lockfile(npm), '{"packages": {"node_modules/a": {"version": "1.0.0", "link": 0}}}'),
    "bun": (lockfile(bun), '{"workspaces": {"": {}}, "packages": {"a": ["a@1.0.0", {},],},}'),
    "json": (read_json, '{"a": {"b": [1, {"c": "\\""}], // d\n "e": null,}}'),
    "yaml": (
        lambda text: yaml.parse(text, ""),
        'a: &x [1, {b: c}]\nd: *x\n? e\n: |\n  f\ng: !!int "\\x41"',
    ),
    "glob": (
        lambda text: globs.paths([text])("a/b/c.js") or globs.names([text]),
        "!{a,b}/**/[a-c]*.?s",
    ),
    "fragment": (
        read_fragment,
        f"---\ntitle: a #1\npackage: [a]\n---\n{' '.join(hostile.PIECES[::3])}",
    ),
    "long fragment": (read_fragment, "\n".join(hostile.PIECES[::-1])),
    "body": (read_body, f"{body.START}\n{AUDIT}{body.END}\n---\n"),
}


def mangled(rng, text):
    for _ in range(rng.randint(1, 6)):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 0, 1, 3, rng.randint(0, len(text))])
        text = (
            text[:start]
            + rng.choice(["", text[start:end] * 2, *rng.sample(SCRAPS, 3)])
            + text[end:]
        )
    return text


@pytest.mark.parametrize("name", PARSERS)
def test_mangled_input(name):
    (read, sample), rng = PARSERS[name], random.Random(name)
    read(sample)
    for _ in range(ROUNDS):
        text = mangled(rng, sample)
        try:
            read(text)
        except RelhygError as error:
            assert error.message
        except Exception as error:
            raise AssertionError(repr(text)) from error


@pytest.mark.parametrize("name", PARSERS)
def test_long_repeats_do_not_hang(name):
    (read, sample), rng = PARSERS[name], random.Random(name)
    for _ in range(ROUNDS // 40):
        start = rng.randrange(len(sample))
        piece = rng.choice([sample[start : start + rng.randint(1, 8)], rng.choice(SCRAPS)])
        started = time.process_time()
        with contextlib.suppress(RelhygError):
            read(sample[:start] + piece * (100_000 // len(piece)) + sample[start:])
        assert time.process_time() - started < 10, (start, piece)


def test_mangled_tarballs(tmp_path):
    rng = random.Random(1)
    files = {"package.json": json.dumps(MANIFEST), "a.js": "", f"{'long/' * 30}é.js": "text"}
    sound = gzip.decompress(pack(files)).rstrip(b"\0") + bytes(2048)
    refused = 0
    for _ in range(ROUNDS):
        # Damage outside the compression meets gzip's checksum, and damage inside it meets tar.
        is_inside = rng.random() < 0.7
        data = bytearray(sound if is_inside else gzip.compress(sound, mtime=0))
        start = rng.randrange(len(data))
        data[start : start + rng.choice([1, 1, 1, 512, len(data)])] = rng.randbytes(1)
        (tmp_path / "a.tgz").write_bytes(gzip.compress(data) if is_inside else data)
        try:
            judge_package(contents.read(tmp_path / "a.tgz", "a.tgz"))
        except RelhygError as error:
            assert "a.tgz" in str(error)
            refused += 1
    assert 0 < refused < ROUNDS
