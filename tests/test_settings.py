from tests.support.disk import write


def test_all_mistakes_are_reported_at_once(relhyg, project):
    write(project, {"relhyg.toml": "[note]\n[notes]\ntypes = 1\nread-back-delay = true"})
    result = relhyg("notes", "preview")
    assert result.code == 2
    for words in ("did you mean notes?", "notes.types must be a table", "read-back-delay must be"):
        assert words in result.err


def test_bad_toml_is_named_by_line(relhyg, project):
    write(project, {"relhyg.toml": "\ufeff# comment\r\n[notes\r\n"})
    assert "relhyg.toml:2: not valid TOML" in relhyg("notes", "lint").err


def test_required_version_comes_before_settings_that_a_newer_relhyg_knows(relhyg, project):
    write(project, {"relhyg.toml": 'required-version = ">=0.1"'})
    assert relhyg("notes", "lint").code == 0
    write(project, {"relhyg.toml": 'required-version = "99.1"\nnovelty = 1'})
    result = relhyg("notes", "lint")
    assert result.code == 2
    assert "requires relhyg >=99.1" in result.err
    assert "novelty" not in result.err
