# Sourced by the other scripts, with $root set. Leaves the environment's programs in $bin.

venv="${RELHYG_VENV:-$root/.venv}"

find_python() {
    for python in "${RELHYG_PYTHON:-python3}" python python3.14 python3.13 python3.12 python3.11; do
        if "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            return
        fi
    done
    echo "relhyg needs Python 3.11 or later; set RELHYG_PYTHON if it is not on PATH." >&2
    exit 3
}

locate_bin() {
    if [ -d "$venv/Scripts" ]; then bin="$venv/Scripts"; else bin="$venv/bin"; fi
}

# prepare [EXTRA]: installs the checkout, again whenever pyproject.toml or its place has changed.
prepare() {
    locate_bin
    stamp="$venv/installed-${1:-base}"
    wanted="$root $(cksum <"$root/pyproject.toml")"
    if [ -x "$bin/python" ] && [ -f "$stamp" ] && read -r found <"$stamp" &&
        [ "$found" = "$wanted" ]; then
        return
    fi
    echo "Setting up $venv ..." >&2
    find_python
    "$python" -I -m venv --upgrade "$venv" >&2
    locate_bin
    (cd "$root" && "$bin/python" -m pip install --quiet --disable-pip-version-check \
        --editable ".${1:+[$1]}") >&2
    printf '%s\n' "$wanted" >"$stamp"
}
