import pytest


@pytest.mark.parametrize("seconds", ["nan", "-NaN", "inf"])
@pytest.mark.parametrize(
    "command",
    [
        "check-package --timeout",
        "clean-cache --timeout",
        "doctor --timeout",
        "check-release --wait",
    ],
)
def test_seconds_must_be_a_finite_number(relhyg, command, seconds):
    name, flag = command.split()
    result = relhyg(name, f"{flag}={seconds}")
    assert result.code == 2
    assert "Invalid value" in result.err
