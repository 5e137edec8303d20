"""Recognises the stock phrases of release notes: headings, and ways to say "nothing"."""

import re
from functools import lru_cache

_LONGEST_PHRASE = 80
_MOST_WORDS = 4  # in a stock heading
_WORD = re.compile(r"[^\W_]+")
_JOINER = re.compile(r"[/&,+]| and | or ", re.I)

# The patterns below are matched against `words`. They are compiled on first use, by `re`.
_BREAKING = r"breaking(?: api)?(?: changes?)?|(?:backwards? )?incompatible changes?"
_UPGRADE_PART = (
    rf"{_BREAKING}|(?:migrations?|upgrade|upgrading)(?: steps| notes?| guide| required| path)?"
    r"|(?:known )?(?:caveats?|limitations?)|known issues?|deprecations?|action required"
)
# Headings that a template asks for, and that often have nothing to report.
_OPTIONAL_PART = (
    rf"{_UPGRADE_PART}|risks?|notes?|added|changed|fixed|removed|deprecated|security"
    r"|(?:new )?features?|(?:bug ?)?fix(?:es)?|improvements|config(?:uration)? changes"
)
_STOCK = (
    rf"{_OPTIONAL_PART}|summary|overview|description|details|background|context|motivation"
    r"|(?:the )?(?:problem|solution|fix)|root cause|impact|why(?: it matters)?|what|how"
    r"|what(?: s| has| is)? (?:changed|new)|(?:key )?changes?|changelog|release notes?"
    r"|unreleased|tl ?dr|usage|how to use(?: it)?|examples?|(?:backwards? )?compatibility"
    r"|tests?|testing|test plan|validation|verification|invariant audit|files changed"
)
_NOTHING = (
    r"(?:none|nothing|n ?a|nil|not applicable|not)"
    r"(?: (?:is )?(?:required|needed|necessary|known|expected|identified|to do|to report))?"
    r"|no|(?:there (?:is|are) )?no (?:known |user |manual )?"
    r"(?:breaking changes?|migrations?(?: steps?)?|caveats?|limitations?|issues?|actions?"
    r"|changes?|deprecations?|upgrade steps?)(?: (?:is |are )?(?:required|needed|necessary))?"
)
# A sentence that says that nothing breaks. "None of the flags work" is not one.
_DENIAL = (
    r"(?:none|nothing|n a|not applicable)(?:$| (?:for|in|to|at|by|as|since|because|breaks|this"
    r"|required|needed|known|expected|intended|anticipated|identified|introduced)\b)|no$"
    r"|(?:.* )?(?:no|zero|without|not an?|non) (?:(?!longer)\w+ ){0,3}(?:breaking|changes?)\b"
    r"|(?!.*\b(?:not|no longer|isn t|breaks?)\b).*\b(?:backwards? compatible|additive)\b"
)
_EXCEPTION = r"\b(?:except|other than|apart from|aside from|besides)\b"
_SENTENCE_END = re.compile(r"[.,;:!(\u2013\u2014](?:\s|$)|[(\u2013\u2014]| -+ |\n\s*[-*\n]")


@lru_cache(maxsize=256)  # Several checks ask about the same heading in turn.
def words(text: str) -> str:
    """Returns the words in lower case, without punctuation or markup: `**N/A**` is `n a`."""
    return " ".join(_WORD.findall(text.casefold()))


def _consists_of(pattern: str, heading: str) -> bool:
    """A heading may join several phrases, as "Migration / breaking changes" does."""
    if len(heading) > _LONGEST_PHRASE:
        return False
    for part in _JOINER.split(heading):
        phrase = words(part)
        if phrase.count(" ") >= _MOST_WORDS or not re.fullmatch(pattern, phrase):
            return False
    return True


@lru_cache(maxsize=256)
def is_one_of(heading: str, names: tuple[str, ...]) -> bool:
    """Compares headings without regard to letter case, punctuation and markup."""
    return words(heading) in _words_of_each(names)


@lru_cache(maxsize=4)
def _words_of_each(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(words(name) for name in names)


@lru_cache(maxsize=256)
def is_stock(heading: str) -> bool:
    """Whether a heading names a part that many notes have, so that it cannot be a title."""
    return _consists_of(_STOCK, heading)


@lru_cache(maxsize=256)
def is_optional_part(heading: str) -> bool:
    """Under any other heading, such as "Default timeout", "None" may well be news."""
    return _consists_of(_OPTIONAL_PART, heading)


@lru_cache(maxsize=256)
def is_about_upgrading(label: str) -> bool:
    return _consists_of(_UPGRADE_PART, label)


@lru_cache(maxsize=256)
def is_about_breaking(heading: str) -> bool:
    """Under "Migration / breaking changes", the text need not be about anything that breaks."""
    return _consists_of(_BREAKING, heading)


def says_nothing(text: str) -> bool:
    """Whether the text is empty or a bare "None". With any explanation, it says something."""
    text = text.strip()
    if not text:
        return True
    return len(text) <= _LONGEST_PHRASE and _is_bare_none(text)


@lru_cache(maxsize=256)  # The same few phrases recur from note to note.
def _is_bare_none(phrase: str) -> bool:
    if any(mark in phrase for mark in "`[<"):
        return False
    plain = words(phrase)
    return not plain or re.fullmatch(_NOTHING, plain) is not None


def reports_a_break(text: str) -> bool:
    """Whether the text under "Breaking changes" is about one, and does not deny it."""
    if says_nothing(text):
        return False
    opening = text.strip()[:300]
    # `None` in code is a value, and no answer.
    opening = re.sub(r"`[^`]*`", " code ", opening)
    first_sentence = opening.partition(". ")[0]
    if re.search(_EXCEPTION, words(first_sentence)):
        return True
    first_line = opening.partition("\n")[0]
    if words(first_line) and says_nothing(first_line):
        return False
    first_clause = _SENTENCE_END.split(opening, maxsplit=1)[0]
    return re.match(_DENIAL, words(first_clause)) is None
