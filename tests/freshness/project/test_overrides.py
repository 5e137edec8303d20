import pytest

from relhyg.freshness.project.overrides import spec_in_force


@pytest.mark.parametrize(
    ("selector", "replacements", "locked", "in_force", "remark"),
    [
        ("^1", {}, "1.0.0", "^1", None),
        ("^1", {None: "^1"}, "1.0.0", "^1", None),
        ("^1", {None: "^2"}, "2.0.0", "^2", "overridden to ^2"),
        ("^1", {None: "^2"}, "1.0.0", "^1", None),
        ("^1", {None: "^2", "^1": "^3"}, None, "^3", "overridden to ^3"),
        ("^1", {"^5": "^2"}, None, "^1", None),
        ("^1", {"<1.5": "1.2.0"}, "1.2.0", "1.2.0", "overridden to 1.2.0"),
        ("^1", {"<1.1": "1.2.0"}, "1.2.0", "^1", None),
        ("^1", {None: "file:a"}, "1.0.0", "^1", None),
        ("^1", {None: "-"}, None, "^1", "removed by an override"),
        ("catalog:", {}, "1.0.0", "1.0.0", "its catalog does not list it"),
    ],
)
def test_the_spec_in_force(selector, replacements, locked, in_force, remark):
    found = spec_in_force("a", selector, replacements, locked)
    assert (found.spec.selector, found.remark) == (in_force, remark)
