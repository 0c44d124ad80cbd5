"""Keep keys out of everything that is written or printed."""

import os
import re
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

MASK = "[redacted]"
SECRET_NAME = re.compile(r"(?:^|[_.-]|api)(?:key|token|secret|password|authorization|sig)$", re.IGNORECASE)
# Shorter values, and plain words such as "postgres", are placeholders: masking those would garble ordinary text.
PLACEHOLDER = re.compile(r".{0,7}|[a-z]{0,15}")

_secrets: tuple[str, ...] = ()


def remember(*values: str | None) -> None:
    global _secrets
    found = {value.strip() for value in values if value and not PLACEHOLDER.fullmatch(value.strip())}
    _secrets = tuple(sorted(found.union(_secrets), key=len, reverse=True))


def remember_environment() -> None:
    for name, value in os.environ.items():
        remember(*url_secrets(value), value if SECRET_NAME.search(name) else None)


def url_secrets(text: str) -> list[str]:
    """The password or token of a URL, and query values with a secret's name."""
    if not re.match(r"[\w+]+://[^\s\[\]]*$", text):
        return []
    url = urlsplit(text)
    login = url.password or (url.username if url.scheme.startswith("http") else None)
    query = [value for name, value in parse_qsl(url.query) if SECRET_NAME.search(name)]
    return [login, unquote(login), *query] if login else query


def without_secrets(url: str) -> str:
    for secret in url_secrets(url):
        url = re.sub(rf"(?<=[:=/]){re.escape(secret)}(?=[@&]|$)", MASK, url)
    return url


def redact(data: Any) -> Any:
    """The same JSON-shaped data, with keys masked and any half of a surrogate pair replaced, so it can be stored."""
    if isinstance(data, str):
        for secret in _secrets:
            data = data.replace(secret, MASK)
        return data if data.isascii() else data.encode(errors="replace").decode()
    if isinstance(data, dict):
        return {redact(key): redact(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [redact(value) for value in data]
    return data
