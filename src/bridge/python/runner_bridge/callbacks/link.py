"""What goes back to runner on descriptor 4: questions, printed text and reports."""

from __future__ import annotations

import faulthandler
import io
import os
import sys
from typing import Any

from ..channel import Channel


class Link(Channel):
    def send(self, message: Any) -> None:
        with self.turn:
            super().send(message)
            self.watch()

    def watch(self) -> None:
        if self.timeout:
            faulthandler.dump_traceback_later(self.timeout, exit=True)


def tell(what: str, **details: Any) -> None:
    """A message that needs no answer."""
    Channel.current.send({"tell": what, **details})


class Printed(io.BytesIO):
    """Sends whole writes, so that runner can mask secrets in them and keep them clear of its own output."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self.descriptor = descriptor

    def fileno(self) -> int:
        return self.descriptor

    def flush(self) -> None:
        if written := self.getvalue():
            self.seek(0)
            self.truncate()
            tell("out" if self.descriptor == 1 else "error", text=written.decode(errors="replace"))


def connect() -> Link:
    link = Link(os.fdopen(4, "rb"), os.fdopen(os.dup(4), "wb"), {})
    sys.stdout = io.TextIOWrapper(Printed(1), encoding="utf-8", errors="replace")
    sys.stderr = io.TextIOWrapper(Printed(2), encoding="utf-8", errors="replace")
    return link


def flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
