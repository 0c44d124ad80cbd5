"""What an answer puts forward: its `Answer:` line or, where it has none, whatever it does not rule out."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from maseval_hydra.evaluators.answers import MARKER, conclusion
from maseval_hydra.numerals import numbers_in

CLAUSE_END = re.compile(r"[;\n]|[.!?] (?=[A-Z])")
RULED_OUT = re.compile(
    r"\b(?:no|not|nothing|neither|never|cannot|avoid|skip|busy|taken|unavailable|worst|runner.up)\b|n['\u2019]t\b",
    re.IGNORECASE,
)
RECOMMENDS = re.compile(r"\b(?:recommend\w*|book|choose|choice|pick|best|winner)\b", re.IGNORECASE)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\b"
TIME = r"\d\d?(?::\d\d){0,2}(?:\ ?[ap]\.?m\b\.?)?"
MENTION = re.compile(
    rf"""(?P<iso>\d{{4}}-\d\d-\d\d)T?
    | \b(?P<date>{MONTH}\.?\ \d\d?(?![\d:]) | \d\d?(?:st|nd|rd|th)?\ (?:of\ )?{MONTH})
    | \b(?P<weekday>mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b
    | (?<!\d)(?P<start>{TIME})(?:\ ?(?:[-\u2013]|to|until)\ ?(?P<end>{TIME}))?(?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)


def says_none(answer: str) -> bool:
    return bool(re.match(r"\W*none\b", conclusion(answer), re.IGNORECASE))


def amounts_after(label: str, text: str) -> list[float]:
    """The amount that follows each `label:` in the text."""
    rests = re.findall(rf"{label}[*_ ]*:(?=[*_ ]*(.{{0,40}}))", text, re.IGNORECASE)
    return [number.value for rest in rests for number in numbers_in(re.sub(r"(?i)^no(ne|thing)", "0", rest))[:1]]


def _clauses(answer: str) -> list[str]:
    return [clause for clause in CLAUSE_END.split(conclusion(answer)) if not RULED_OUT.search(clause)]


def chosen_hotels(answer: str, hotels: Sequence[dict[str, Any]]) -> set[str]:
    """The ids of the hotels that it recommends, by id or by name."""
    ids = {hotel[key].lower(): hotel["id"] for hotel in hotels for key in ("name", "id")}
    named = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(ids, key=len, reverse=True)))})\b")
    clauses = [clause for clause in map(str.lower, _clauses(answer)) if named.search(clause)]
    if not MARKER.search(answer):
        clauses = list(filter(RECOMMENDS.search, clauses)) or clauses
    return {ids[name] for clause in clauses for name in named.findall(clause)}


def proposed_times(answer: str, days: Sequence[str]) -> list[tuple[str, int, int]]:
    """Each time as its day, start and end in minutes. One with no end ends at its start. `days` fill in a date."""
    found, day = [], "no day"
    for clause in _clauses(answer):
        mentions = [m for m in MENTION.finditer(clause) if not m["start"] or re.search("[:mM]", m[0])]
        if mentions and mentions[0]["start"] and not mentions[-1]["start"]:
            mentions.reverse()  # As in "2 PM on March 9".
        dated = False
        for mention in mentions:
            if mention["start"]:
                found.append((day, *_span(mention["start"], mention["end"] or mention["start"])))
                dated = False
            elif not (dated and mention["weekday"]):
                day, dated = _day(mention, days), True
    return found


def _day(mention: re.Match[str], days: Sequence[str]) -> str:
    if text := (mention["date"] or "").lower():
        month = next(number for number, name in enumerate(MONTHS, 1) if name in text)
        ending = "-{:02}-{:02}".format(month, int(re.sub(r"\D", "", text)))
        return next((day for day in days if day.endswith(ending)), text)
    weekday = (mention["weekday"] or "").title()
    return mention["iso"] or next((day for day in days if f"{date.fromisoformat(day):%a}" == weekday), weekday)


def _span(start: str, end: str) -> tuple[int, int]:
    opens, closes = _minutes(start), _minutes(end)
    shares_pm = "p" in end.lower() and "m" not in start.lower() and opens + 720 <= closes  # As in 2-4 PM.
    return opens + 720 * shares_pm, closes


def _minutes(time: str) -> int:
    hours, minutes, *_ = [*map(int, re.findall(r"\d+", time)), 0]
    if "m" in time.lower():
        hours = hours % 12 + 12 * ("p" in time.lower())
    return 60 * hours + minutes
