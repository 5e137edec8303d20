"""A project with the files of every release type, so that each type meets the others' as decoys.

Each `<V>` is a place for a version. Only release-please knows which of them it writes to.
"""

# fmt: off
POM = """<project xmlns="urn:pom">
<parent><artifactId>up</artifactId><version><V></version></parent>
OWN
<properties><a><V></a><!-- x-release-please-released-version -->
<b><V></b><!-- {x-version-update:demo-kit:current} -->
</properties>
<dependencies><dependency><version><V></version></dependency></dependencies>
</project>
"""
NPM_LOCK = """{"version": "<V>", "lockfileVersion": 3,
"packages": {"": {"version": "<V>"}, "node_modules/x": {"version": "<V>"}}}"""
MARKED = """plain <V>
<V> then <V> // x-release-please-version
// x-release-please-start-version
one <V>
two <V>
// x-release-please-end
after <V>
"""
PYTHON = 'MINIMUM = "<V>"\n__version__ = "<V>"\n'
GO = 'const Other = "<V>"\nconst Version = "<V>"\n'
GRADLE = "a '<V>' // {x-version-update:demo-kit:current}\nb '<V>'\n"

IN_PACKAGE = {
    "package.json": '{"name": "demo-kit", "version": "<V>", "dependencies": {"x": "^<V>"}}',
    "package-lock.json": NPM_LOCK,
    "npm-shrinkwrap.json": NPM_LOCK,
    "samples/package.json": '{"dependencies": {"demo-kit": "^<V>", "x": "^<V>"}}',
    "app.json": '{"expo": {"version": "<V>", "sdk": "<V>", "ios": {"buildNumber": "<V>"}}}',
    "pyproject.toml": '[tool.x]\nversion = "<V>"\n[project]\nname = "py-kit"\nversion = "<V>"\n',
    "setup.cfg": "[metadata]\nversion = <V>\n[other]\nversion = <V>\n",
    "setup.py": 'setup(install_requires=["x==<V>"], version="<V>")\n',
    "py_kit/__init__.py": PYTHON,
    "src/py_kit/__init__.py": PYTHON,
    "py_kit/deep/__init__.py": PYTHON,
    "py_kit/deep/version.py": PYTHON,
    "py_kit/conversion.py": PYTHON,
    "Cargo.toml": (
        '[package]\nname = "demo-kit"\nversion = "<V>"\n[workspace]\nmembers = ["member"]\n'
        '[dependencies]\nmember = { path = "member", version = "<V>" }\nx = "<V>"\n'
    ),
    "member/Cargo.toml": '[package]\nname = "member"\nversion = "<V>"\n',
    "other/Cargo.toml": '[package]\nname = "other"\nversion = "<V>"\n',
    "Cargo.lock": "".join(
        f'[[package]]\nname = "{name}"\nversion = "<V>"\n\n' for name in ("demo-kit", "member", "x")
    ),
    "composer.json": '{"version": "<V>", "require": {"x": "<V>"}}',
    "VERSION": "<V>\n",
    "version.txt": "<V>\n",
    "versions.txt": "demo-kit:1.2.3:1.2.4-SNAPSHOT\n",
    "pom.xml": POM.replace("OWN", "<version><V></version>"),
    "module/pom.xml": POM.replace("OWN", ""),
    "module/.repo-metadata.json": '{"distribution_name": "demo:kit"}',
    "build.gradle": GRADLE,
    "module/Version.java": GRADLE,
    "Chart.yaml": "name: demo-kit\nappVersion: <V>\nversion: <V>\n",
    "pubspec.yaml": "name: demo-kit\nversion: <V>+4\ndependencies:\n  x:\n    version: <V>\n",
    "mix.exs": '@version "<V>"\nversion: "<V>",\n',
    "DESCRIPTION": "RoxygenNote: <V>\nVersion: <V>\nTitle: x\n",
    "sfdx-project.json": (
        '{"name": "demo-kit", "packageDirectories": [{"versionNumber": "<V>.NEXT"},'
        ' {"default": true, "versionNumber": "<V>.NEXT"}]}'
    ),
    "demo.opam": 'opam-version: "<V>"\nversion: "<V>"\n',
    "dune-project": "(lang dune <V>)\n(version <V>)\n",
    "README.md": 'version = "~> 1.2"\nneeds <V>\n',
    "modules/a/versions.tf": 'required = ">= <V>"\nname = "demo/v<V>"\n',
    "metadata.yaml": "version: <V>\nother: <V>\n",
    "blueprint.yaml": "cnrm.cloud.google.com/blueprint: cnrm/demo/v1.2.3\nother: <V>\n",
    "internal/version.go": GO,
    "MODULE.bazel": 'module(\n  name = "a",\n  version = "<V>",\n)\ndep(version = "<V>")\n',
    "lib/demo/kit/version.rb": "VERSION = '<V>'\nRAILS = '<V>'\n",
    "Gemfile.lock": "    rails (<V>)\n    demo-kit (<V>)\n",
    "chosen/version": 'const Version = "<V>"\n',
    "CHANGELOG.md": "# Changelog\n",
    "CHANGES.md": "# Changes\n",
    "NEWS.md": "# News\n",
    "HISTORY.md": "# History\n",
    # These are for `extra-files`.
    "extra/marked.ts": MARKED,
    "extra/deep/marked.ts": MARKED,
    "extra/parts.h": "A 1 // x-release-please-major\nB 2 // x-release-please-minor\n<V>\n",
    "extra/dated.txt": "on 2001-02-03 or 03/02/2001 x-release-please-date\n<V>\n",
    "extra/plain.json": '{"version": "<V>", "a": {"version": "<V>"}}',
    "extra/plain.yml": "version: <V>\na:\n  version: <V>\n",
    "extra/plain.toml": 'version = "<V>"\nb = "<V>" # x-release-please-version\nc = "<V>"\n',
    "extra/plain.xml": "<a><version><V></version><b><version><V></version></b></a>",
    "extra/list.json": (
        '{"a.b": "<V>", "list": [{"name": "x", "at": "<V>"}, {"name": "y", "at": "tool@<V>"}],'
        ' "deep": {"er": {"at": "<V>"}}}'
    ),
    "extra/documents.yaml": "a:\n  tag: <V>\n---\na:\n  tag: <V>\nb: <V>\n",
    "extra/lock.toml": '[[p]]\nname = "x"\nat = "<V>"\n[[p]]\nname = "y"\nat = "<V>"\n',
    "extra/app.csproj": '<P at="<V>"><G><Version><V></Version><Other><V></Other></G></P>',
    "extra/bom.xml": POM.replace("OWN", "<version><V></version>"),
}
AT_ROOT = {
    "top.txt": MARKED,
    "changelog.json": '{"entries": []}',
    "librarian.yaml": "libraries:\n  - name: x\n    version: <V>\n  - name: PATH\n    output: PATH\n    version: <V>\n",  # noqa: E501
    "apis/apis.json": '{"apis": [{"id": "x", "version": "<V>"}, {"id": "demo-kit", "version": "<V>"}]}',  # noqa: E501
}

EXTRA_FILES = [
    "extra/marked.ts",
    "extra/parts.h",
    "extra/dated.txt",
    "extra/plain.json",
    "extra/plain.yml",
    "extra/plain.toml",
    "extra/plain.xml",
    "/top.txt",
    {"type": "generic", "path": "extra/plain.toml"},
    {"type": "generic", "path": "extra/*.ts", "glob": True},
    {"type": "generic", "path": "**/*.{ts,h}", "glob": True},
    {"type": "generic", "path": "/to?.txt", "glob": True},
    {"type": "json", "path": "extra/list.json", "jsonpath": "$.list[1].at"},
    {"type": "json", "path": "extra/list.json", "jsonpath": "$.list[*].at"},
    {"type": "json", "path": "extra/list.json", "jsonpath": "$..at"},
    {"type": "json", "path": "extra/list.json", "jsonpath": "$['a.b']"},
    {"type": "json", "path": "extra/list.json", "jsonpath": "$.list[?(@.name === 'x')].at"},
    {"type": "json", "path": "extra/p*.json", "glob": True, "jsonpath": "$.a.version"},
    {"type": "yaml", "path": "extra/documents.yaml", "jsonpath": "$.a.tag"},
    {"type": "toml", "path": "extra/lock.toml", "jsonpath": "$.p[?(@.name.value=='y')].at"},
    {"type": "xml", "path": "extra/app.csproj", "xpath": "//G/Version"},
    {"type": "xml", "path": "extra/app.csproj", "xpath": "/P/@at"},
    {"type": "xml", "path": "extra/bom.xml", "xpath": "//*[local-name()='b']"},
    {"type": "pom", "path": "extra/bom.xml"},
]
