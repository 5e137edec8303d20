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

# is_current STAMP WANTED: whether the environment exists, and the stamp file holds that line.
is_current() {
    locate_bin
    [ -x "$bin/python" ] && [ -f "$1" ] && read -r found <"$1" && [ "$found" = "$2" ]
}

# prepare [EXTRAS]: with no extras, only what relhyg needs to run is installed, which is quick.
prepare() {
    if [ $# -eq 0 ]; then prepare_pinned; else prepare_extras "$1"; fi
}

# Installs the pinned libraries, again whenever the pins or the checkout's place have changed.
prepare_pinned() {
    venv="$venv/pinned" # apart from the development tools, which need not follow the pins
    stamp="$venv/installed"
    wanted="$root $(cksum <"$root/scripts/pins.txt")"
    if is_current "$stamp" "$wanted"; then return; fi
    echo "Setting up $venv ..." >&2
    (
        unset GH_TOKEN GITHUB_TOKEN
        find_python
        "$python" -I "$root/scripts/install_pins.py" "$venv" >&2
    )
    locate_bin
    printf '%s\n' "$wanted" >"$stamp"
}

# Installs the checkout for development, again whenever pyproject.toml or its place has changed.
prepare_extras() {
    stamp="$venv/installed-$1"
    wanted="$root $(cksum <"$root/pyproject.toml")"
    if is_current "$stamp" "$wanted"; then return; fi
    echo "Setting up $venv ..." >&2
    find_python
    "$python" -I -m venv --upgrade "$venv" >&2
    locate_bin
    (cd "$root" && "$bin/python" -m pip install --quiet --disable-pip-version-check \
        --editable ".[$1]") >&2
    printf '%s\n' "$wanted" >"$stamp"
}
