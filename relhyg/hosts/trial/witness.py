"""Witnesses are tiny plugins of our own, listed before, between and after the candidates.

A host sets plugins up in order, so their notes show how far it got, how long each candidate
took and what it added. The last one also lists the modules that were imported.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from relhyg.errors import FileError
from relhyg.formats import parsed
from relhyg.system import files

MARKER_TOOL = "relhyg_witness_"
_NOTES_LIMIT = 64 * files.MIB
_SHARED = """\
import { appendFileSync } from "node:fs"
import { createRequire } from "node:module"
const { number, file, listsModules, details, marker } = SETTINGS
const note = (fields) => appendFileSync(file, JSON.stringify({ number, ...fields }) + "\\n")
const countExports = ({ exports }) => {
  try {
    return typeof exports === "function" ? 1 : Object.keys(exports).length
  } catch {
    return null
  }
}
const arrive = () => {
  note({ time: performance.now() })
  if (!listsModules) return
  const modules = Object.entries(createRequire(import.meta.url).cache)
  note({ modules: Object.fromEntries(modules.map(([path, each]) => [path, countExports(each)])) })
}
"""
# Here a marker tool shows where a candidate's tools begin in the host's list.
_WITH_HOOKS = """
export default async () => {
  arrive()
  if (!details) return {}
  return {
    tool: { [marker]: { description: "", args: {}, execute: async () => "" } },
    config: async (config) => note({ agents: Object.keys(config.agent ?? {}) }),
  }
}
"""
_WITH_SET_UP = """
export default {
  id: marker,
  async setup(host) {
    arrive()
    if (!details) return
    await host.tool?.transform((all) => note({ tools: all.list().map((each) => each.id) }))
    await host.agent?.transform((all) => note({ agents: all.list().map((each) => each.id) }))
  },
}
"""


class Testimony(NamedTuple):
    """Witnesses go by their number. Candidate N follows witness N."""

    arrivals: list[int]  # in the order in which they were set up, some of them twice
    times: dict[int, float]  # in milliseconds
    tools: dict[int, list[str]]
    agents: dict[int, list[str]]
    modules: dict[str, Any]  # how much each imported file exports


def write(folder: Path, number: int, *, is_last: bool, details: bool, has_set_up: bool) -> str:
    """Returns the witness's spec for the config. `has_set_up` chooses OpenCode 2's shape."""
    settings = {
        "number": number,
        "file": str(_notes_file(folder)),
        # OpenCode 2 says itself what it loaded, and takes half a minute to list its own modules.
        "listsModules": is_last and not has_set_up,
        "details": details,
        "marker": f"{MARKER_TOOL}{number}",
    }
    source = _SHARED.replace("SETTINGS", json.dumps(settings))
    own = folder / "witnesses" / f"witness-{number}"
    own.mkdir(parents=True)
    if has_set_up:
        (own / "index.js").write_text(source + _WITH_SET_UP, "utf-8")
        return str(own)
    # Old hosts take two files of one name for the same plugin.
    file = own / f"witness-{number}.js"
    file.write_text(source + _WITH_HOOKS, "utf-8")
    return file.as_uri()


def read(folder: Path) -> Testimony:
    testimony = Testimony([], {}, {}, {}, {})
    try:
        text = files.read_text(_notes_file(folder), _NOTES_LIMIT) or ""
    except FileError:
        return testimony
    for line in text.split("\n"):
        note = parsed.table(parsed.json_or_none(line))  # The last line may be half written.
        number = note.get("number")
        if not isinstance(number, int):
            continue
        if isinstance(note.get("time"), int | float):
            # After an install or a failure, OpenCode 2 sets the later plugins up a second time.
            testimony.arrivals.append(number)
            testimony.times.setdefault(number, note["time"])
        for key, by_number in (("tools", testimony.tools), ("agents", testimony.agents)):
            if key in note:
                by_number[number] = list(map(str, parsed.items(note[key])))
        testimony.modules.update(parsed.table(note, "modules"))
    return testimony


def _notes_file(folder: Path) -> Path:
    return folder / "witnesses" / "notes.jsonl"
