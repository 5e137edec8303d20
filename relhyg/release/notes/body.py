"""Our block in the body of a pull request or release. All else in it stays as it is."""

import re

START = "<!-- custom-release-notes:start -->"
END = "<!-- custom-release-notes:end -->"
# release-please follows the address after this sentence, wherever it stands, and
# takes any character for the full stop.
_OVERFLOW = re.compile(r"too (?=large to preview in the pull request body. View the full release)")
_MARKER = re.compile(rf"^[ \t]*(?:({START})|{END})[ \t]*(?=\r?$)", re.M)
_DELIMITER = re.compile(r"^---\r?$", re.M)
_GAP = re.compile(r"(?:\r?\n){0,2}")


def disarm(notes: str) -> str:
    """Without our markers and release-please's overflow sentence."""
    notes = re.sub(r"(custom-release-notes):(start|end)", r"\1-\2", notes)
    return _OVERFLOW.sub("too\N{NO-BREAK SPACE}", notes)


def with_notes(body: str, notes: str) -> str:
    """Adds or replaces the block; removes it if there are no notes."""
    spans = _blocks(body)
    rest = body
    for start, end in reversed(spans):
        gap = _GAP.match(rest, end)
        rest = rest[:start] + rest[gap.end() if gap else end :]
    if not notes:
        return rest
    block = f"{START}\n\n{disarm(notes)}\n\n{END}"
    # After its first `---`, release-please would read the block as its own notes.
    if len(spans) == 1 and not _DELIMITER.search(body, 0, spans[0][0]):
        return body[: spans[0][0]] + block + body[spans[0][1] :]
    return f"{block}\n\n{rest}" if rest else block


def _blocks(body: str) -> list[tuple[int, int]]:
    """The outermost pairs of markers. One without a partner bounds nothing."""
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for marker in _MARKER.finditer(body):
        if marker[1]:
            opened.append(marker.start())
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, marker.end()))
    return spans
