"""Chooses what the user should do. It reads nothing."""

from relhyg.cache.doctor import symptoms
from relhyg.cache.doctor.values import Case, Remedy
from relhyg.cache.entry import Entry
from relhyg.hosts.host import OPENCODE
from relhyg.npm import versions

_REINSTALL = ("--force", "--reinstall")


def line_of(case: Case) -> str:
    """Returns the host with its major version, such as `OpenCode 2`."""
    major, _, _ = (case.installed.version or "").partition(".")
    return f"{case.host.title} {major}".strip()


def for_damage(case: Case, entry: Entry) -> Remedy:
    offer = case.offer
    update = _update(case)
    if offer.obstacle:
        return _when_obstructed(case, entry, offer.obstacle)
    if update and entry.copy.has_own_tree and entry.copy.spec.package:
        # clean-cache falls back to the installed version only if it knows of the damage.
        flags = () if entry.defect else _REINSTALL
        text = f"install {update}, or {entry.version} again if that does not load"
        return Remedy(text, _clean(case, *flags))
    if update:
        text = f"replace it with {update}, and run doctor again if that does not load"
        return Remedy(text, _clean(case))
    if offer.acts:
        return Remedy("repair it", _clean(case))
    return Remedy("install it again", _clean(case, *_REINSTALL))


def for_release(case: Case, otherwise: str) -> Remedy:
    """A copy that is known to load comes before an update that nobody has tried."""
    if case.earlier:
        return _restore(case)
    if update := _update(case):
        if case.updates_by_itself:
            return Remedy(f"{otherwise}; restart {case.host.title}, which installs {update}")
        return Remedy(f"{otherwise}; {update} is published, so try that", _clean(case))
    if newer := case.offer.beyond_spec:
        return Remedy(f"{otherwise}; to try {newer}, allow it in {case.request.source}")
    return Remedy(otherwise)


def for_range(case: Case, wanted: str) -> Remedy:
    version = case.installed.version or ""
    if symptoms.wants_later_host(wanted, version):
        return _upgrade(case, f"upgrade {case.host.title} to {wanted}")
    return for_release(case, f"the author must support {case.host.title} {version}")


def for_later_shape(case: Case) -> Remedy:
    if case.host != OPENCODE:  # A fork's next version need not follow OpenCode's.
        return for_release(case, f"the author must support {case.host.title}")
    return _upgrade(case, f"upgrade {case.host.title}; if it still fails, tell the author")


def for_doubt(case: Case, entry: Entry) -> Remedy:
    """There was no fresh install to compare the copy with."""
    if case.earlier:
        return _restore(case)
    if entry.copy.spec.package or entry.commit:
        if _update(case):
            return for_damage(case, entry)
        return Remedy("run doctor again when the plugin can be downloaded")
    return for_damage(case, entry)


def for_absence(case: Case) -> Remedy:
    absent, source, title = case.absent, case.request.source, case.host.title
    is_blocked = absent.is_unknown_name or absent.obstacle or absent.unanswered or absent.has_begun
    if is_blocked and case.earlier:
        return _restore(case)
    if absent.near_names:
        return Remedy(f"did you mean {' or '.join(absent.near_names)}? Correct it in {source}")
    if absent.is_unknown_name:
        return Remedy(f"check the name in {source}, and your login if the package is private")
    if absent.obstacle:
        return Remedy(f"ask for another version in {source}, or tell the author")
    if absent.unanswered:
        return Remedy(f"start {title} when the registry answers, and it installs the plugin")
    return Remedy(f"start {title} in this folder, and it installs the plugin")


def _when_obstructed(case: Case, entry: Entry, obstacle: str) -> Remedy:
    """`clean-cache` installs what the config asks for, so the config must ask for this release."""
    target = case.offer.target
    is_about_another = target is not None and not versions.same(target, entry.version)
    if not is_about_another or not entry.version or entry.copy.spec.package != case.name:
        return Remedy(f"clean-cache cannot repair it now: {obstacle}")
    pin = f'write "{case.name}@{entry.version}" in {case.request.source}'
    if entry.copy.has_own_tree:
        return Remedy(f"{pin}, as {obstacle}")  # The host installs another spec afresh.
    return Remedy(f"{pin} and run doctor again, as {obstacle}")


def _upgrade(case: Case, text: str) -> Remedy:
    if case.earlier:
        restore = _restore(case)
        return restore._replace(text=f"{text}; until then, {restore.text}")
    return Remedy(text)


def _update(case: Case) -> str | None:
    """Returns the other release that `clean-cache` would try, unless it is known not to work."""
    offer, entry = case.offer, case.entry
    if entry is None or entry.release is None or not offer.acts or offer.obstacle:
        return None
    return None if versions.same(offer.target, entry.release) else offer.target


def _clean(case: Case, *flags: str) -> tuple[str, ...]:
    """A bare name would also select the plugin's other entries, which other projects may use."""
    assert case.entry
    copy = case.entry.copy
    is_key_needed = case.has_namesakes and copy.spec.package is not None
    return ("clean-cache", copy.key if is_key_needed else copy.name, *flags)


def _restore(case: Case) -> Remedy:
    return Remedy(f"go back to {case.earlier}", ("restore", f"{case.name}@{case.earlier}"))
