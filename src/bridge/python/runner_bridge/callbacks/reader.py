"""Which plugin is reading variables, since that decides whether they are masked."""

from __future__ import annotations

import threading
from typing import Any

from ..channel import ask


class Reader(threading.local):
    """A thread that a plugin has started has these defaults."""

    name = ""
    is_trusted = False


current = Reader()


def ask_variables(question: str, **details: Any) -> Any:
    return ask(question, plugin=current.name, trusted=current.is_trusted, **details)
