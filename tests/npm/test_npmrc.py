from relhyg.npm import npmrc
from tests.support.disk import write


def test_a_file_as_people_save_it(tmp_path):
    lines = [
        "registry = http://127.0.0.1/ ; ours",
        "# old=1",
        'token="a;b\\nc"',
        "escaped=a\\#b",
        "ca[]=one",
        "ca[]=two",
        "flag",
        "v=${SET} ${UNSET} ${UNSET?} \\${SET}",
        "[section]",
        "hidden=1",
    ]
    write(tmp_path, {".npmrc": "\r\n".join(lines).encode("utf-8-sig")})
    assert npmrc.read(tmp_path / ".npmrc", {"SET": "x"}).values == {
        "registry": "http://127.0.0.1/",
        "token": "a;b\nc",
        "escaped": "a#b",
        "ca": "one\ntwo",
        "flag": "true",
        "v": "x ${UNSET}  ${SET}",
    }


def test_environment_keys():
    env = {"NPM_CONFIG_STRICT_SSL": "false", "npm_config_//h/:_authToken": "t", "npm_config_x": ""}
    assert npmrc.from_env(env).values == {"strict-ssl": "false", "//h/:_authToken": "t"}


def test_an_escaped_variable_with_a_fallback_stays_as_written():
    assert npmrc.expand(r"${A:-b} \${A:-b} \${SET-b}", {"SET": "x"}) == "b ${A:-b} ${SET-b}"
