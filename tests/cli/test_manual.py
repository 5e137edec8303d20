"""Keeps the docs and the help true."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from relhyg import settings
from relhyg.cli import app
from tests.support.disk import write
from tests.support.marks import posix

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    path.name: path.read_text("utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
}
PAGE_OF = {"trash": "restore"}
FOREIGN_FLAGS = {
    "--from",
    "--real",
    "--windows",
    "--picture",
    "--help",
    "--version",
    "--runs",
    "--seed",
    "--draft",
    "--if-present",
}


def commands(command=None, words=()):
    command = command or typer.main.get_command(app.build())
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


def flags(command):
    spellings = []
    for parameter in command.params:
        spellings += [*parameter.opts, *parameter.secondary_opts]
    return {flag for flag in spellings if flag.startswith("--")}


@pytest.mark.parametrize(("words", "command"), list(commands()), ids=lambda each: "")
def test_help_shows_an_example_and_the_page_has_every_flag(relhyg, words, command):
    (example,) = re.findall(r"Example: (relhyg .*)", relhyg(*words, "-h").out)
    assert example.split()[1 : len(words) + 1] == list(words)
    if words:
        page = PAGES[f"{PAGE_OF.get(words[0], words[0])}.md"]
        assert flags(command) <= set(re.findall(r"--[a-z-]+", page))


def test_every_documented_flag_exists():
    known = {flag for _, command in commands() for flag in flags(command)} | FOREIGN_FLAGS
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", "".join(PAGES.values()))) <= known


def test_the_example_has_every_setting_and_its_defaults_are_true(project):
    *_, example = re.findall(r"```toml\n(.*?)```", PAGES["settings.md"], re.S)
    loaded, written = (
        settings.load(write(project, {"relhyg.toml": example})),
        tomllib.loads(example),
    )
    for name in ("notes", "check_pr", "check_package", "freshness"):
        table = getattr(loaded, name)
        assert {key.replace("-", "_") for key in written[name.replace("_", "-")]} == set(
            table._fields
        )
        for field, default in table._field_defaults.items():
            assert not default or getattr(table, field) == default


def test_links_between_pages_lead_somewhere():
    for text in PAGES.values():
        for page, anchor in re.findall(r"\]\((?:docs/)?([\w-]+\.md)(?:#([\w-]+))?\)", text):
            headings = re.findall(r"^#+ (.*)", PAGES[page], re.M)
            assert anchor in ("", *(heading.lower().replace(" ", "-") for heading in headings))


def lasting_lines(text):
    """Leaves out the dates, and the lines that change if any OpenCode is running."""
    undated = re.sub(r"\d{4}-\d\d-\d\d", "DATE", text)
    return {line for line in undated.split("\n") if not re.search("running|^Restart", line)}


@posix
def test_the_readmes_samples_come_from_the_demo():
    command = [sys.executable, "-m", "scripts.demonstration"]
    shown = subprocess.check_output(command, cwd=ROOT, encoding="utf-8")
    samples = re.findall(r"```console\n(.*?)```", PAGES["README.md"], re.S)
    assert len(samples) == 3
    for sample in samples:
        assert lasting_lines(sample) <= lasting_lines(shown)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(monkeypatch, spawn, shell):
    monkeypatch.setenv("_RELHYG_COMPLETE", f"complete_{shell}")
    for name in ("COMP_WORDS", "_TYPER_COMPLETE_ARGS"):
        monkeypatch.setenv(name, "relhyg notes upd")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert "update-release" in spawn().communicate()[0]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\((?:docs/)?(.*?)\)", PAGES["README.md"], re.M))
    assert {path.name for path in ROOT.glob("docs/*.md")} <= listed
