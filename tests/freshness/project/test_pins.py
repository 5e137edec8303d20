import pytest

from relhyg.freshness.project import pins
from tests.support.disk import write


def pin(pattern, file="VERSION"):
    return f"[[freshness.pins]]\npackage = 'sdk'\nfile = '{file}'\npattern = '{pattern}'\n"


@pytest.mark.parametrize(
    "settings", [pin("^(a+)+$"), pin("^(a)$") * 2000], ids=["one slow", "many quick"]
)
def test_patterns_share_a_time_limit(project, relhyg, monkeypatch, settings):
    monkeypatch.setattr(pins, "PATTERN_SECONDS", 0.3)
    write(project, {"package.json": {}, "VERSION": "a" * 80 + "!", "relhyg.toml": settings})
    result = relhyg("freshness")
    assert result.code == 2
    assert "the pin pattern for sdk did not finish" in result.err


def test_a_pattern_reads_every_batch_and_runs_no_code_of_the_project(
    project, registry, freshness, monkeypatch
):
    monkeypatch.setattr(pins, "SIZE_LIMIT", 40)
    monkeypatch.setenv("PYTHONPATH", str(project))
    files = {
        f"src/{n}.ts": "\N{GRINNING FACE}\r\n" * n + f"é v1.{n}.0\n" + " " * 10 for n in range(3)
    }
    files |= {"json.py": "raise SystemExit(1)", "relhyg.toml": pin(r"é (\S+)", "src/*")}
    write(project, {"package.json": {}, **files})
    found = [(row["path"], row["line"], row["locked"]) for row in freshness().json["dependencies"]]
    assert found == [(f"src/{n}.ts", n + 1, f"1.{n}.0") for n in range(3)]


@pytest.mark.parametrize("text", ["x\rcopy of 1.0.0\r", "x\ncopy of v1.0.0  \n"])
def test_line_ends_and_trailing_spaces_do_not_matter(project, freshness, text):
    write(project, {"package.json": {}, "VERSION": text, "relhyg.toml": pin("^copy of (.+)$")})
    (row,) = freshness().json["dependencies"]
    assert (row["locked"], row["line"]) == ("1.0.0", 2)
