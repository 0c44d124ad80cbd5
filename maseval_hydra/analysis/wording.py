"""Names and numbers as the terminal and the report both show them."""

import zlib
from typing import Any

from maseval_hydra.analysis.statistics import Interval
from maseval_hydra.analysis.trials import FACTORS, Settings
from maseval_hydra.config import REFERENCE

LONGEST_SETTING = 60


def setting_text(value: Any) -> str:
    return "none" if value is None else str(value)


def is_reference(settings: Settings) -> bool:
    return settings.get("model") == REFERENCE


def label(settings: Settings) -> str:
    words = []
    for key, value in settings.items():
        text = " ".join(setting_text(value).split())
        if len(text) > LONGEST_SETTING and key not in FACTORS:  # two long prompts often start alike
            text = f"{text[:30]}...#{zlib.crc32(str(value).encode()):08x}"
        if value is not None:
            words.append(text if key in FACTORS else f"{key}={text}")
    name = " ".join(words) or " ".join(f"{key}=none" for key in settings) or "all trials"
    return name + (" (not a language model)" if is_reference(settings) else "")


def points(share: float, sign: str = "") -> str:
    """A share in percentage points, never rounded to 0 or 100 when it is not."""
    value = round(100 * share, 7) + 0.0
    digits = next((n for n in range(4) if abs(round(value, n)) not in (0, 100) or value == round(value)), 4)
    return f"{value:{sign if value else ''}.{digits}f}"


def span(interval: Interval, sign: str = "") -> str:
    return f"[{points(interval[0], sign)}, {points(interval[1], sign)}]"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${float(f'{amount:.2g}'):.8f}".rstrip("0")


def amount(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:,.{0 if value >= 100 or not unit else 1 if value >= 1 else 2}f}{unit}"
