"""The packages that a project has told pnpm never to update."""

from collections.abc import Iterable

from relhyg.formats import globs, parsed
from relhyg.freshness.project.workspaces import PNPM_WORKSPACE, Project


def ignored_by_manager(project: Project, names: Iterable[str]) -> dict[str, str]:
    """Returns the reason for each of the declared names that the project's own list covers."""
    setting, patterns = _ignore_list(project)
    if not patterns:
        return {}
    # A pattern after `!` takes names out again. A list of only those starts from every name.
    is_all_negative = all(pattern.startswith("!") for pattern in patterns)
    rules = [(globs.names([each.removeprefix("!")]), not each.startswith("!")) for each in patterns]

    reasons = {}
    for name in names:
        is_ignored = is_all_negative
        for matches, ignores in rules:
            if matches(name):
                is_ignored = ignores
        if is_ignored:
            reasons[name] = f"listed in {setting}"
    return reasons


def _ignore_list(project: Project) -> tuple[str, list[str]]:
    if project.manager.name != "pnpm":
        return "", []
    places: list[tuple[str, object, tuple[str, ...]]] = [
        (PNPM_WORKSPACE, project.pnpm, ("update", "ignoreDeps")),
        (PNPM_WORKSPACE, project.pnpm, ("updateConfig", "ignoreDependencies")),
    ]
    if not project.manager.is_at_least(11):
        root = project.workspaces[0]
        places.append((root.file, root.manifest, ("pnpm", "updateConfig", "ignoreDependencies")))
    for file, content, keys in places:
        listed = parsed.table(content, *keys[:-1]).get(keys[-1])
        if isinstance(listed, list):
            return f"{'.'.join(keys)} of {file}", [str(pattern) for pattern in listed]
    return "", []
