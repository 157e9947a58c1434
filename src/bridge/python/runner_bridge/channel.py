"""Messages to and from runner, a line of JSON each. Either side may ask something while it is being asked."""

from __future__ import annotations

import faulthandler
import json
import os
import threading
import traceback
from typing import IO, Any, Callable

from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsibleUndefinedVariable
from jinja2 import UndefinedError

from .values import decode, encode

try:
    from ansible.module_utils._internal._secrets import _secret_masker

    new_secrets = _secret_masker.track_new_secrets()
except ImportError:
    # Before ansible-core 2.22, a plugin has no way to register a secret.
    new_secrets = None

Handlers = dict[str, Callable[..., Any]]


class Channel:
    """If a handler works for `timeout` seconds without a message, the process prints where it was and ends."""

    current: Channel

    def __init__(self, reader: IO[bytes], writer: IO[bytes], handlers: Handlers, timeout: float = 0) -> None:
        self.reader, self.writer, self.handlers, self.timeout = reader, writer, handlers, timeout
        # An answer does not name its question, so a plugin's threads have to ask in turn.
        self.turn = threading.RLock()
        self.at_end: Callable[[], None] = lambda: None
        Channel.current = self

    def listen(self) -> Any:
        """Answers requests until an answer arrives."""
        while line := self.reader.readline():
            if self.timeout:
                faulthandler.dump_traceback_later(self.timeout, exit=True)
            message = json.loads(line)
            if "do" not in message:
                return decode(message, ask)
            answer = self.answer(message)
            tell_secrets()
            self.send(answer)
        self.at_end()
        # runner has gone, and a plugin must not be able to catch that.
        os._exit(0)

    def answer(self, message: Any) -> Any:
        try:
            request = decode(message, ask)
            return encode({"result": self.handlers[request.pop("do")](**request)})
        except (Exception, SystemExit) as error:
            return describe(error)

    def send(self, message: Any) -> None:
        faulthandler.cancel_dump_traceback_later()
        self.writer.write(json.dumps(message).encode() + b"\n")
        self.writer.flush()


def ask(what: str, **details: Any) -> Any:
    channel = Channel.current
    with channel.turn:
        tell_secrets()
        channel.send(encode({"do": what, **details}))
        reply = channel.listen()
    if "error" in reply:
        raise (AnsibleConnectionFailure if reply["kind"] == "unreachable" else AnsibleError)(reply["error"])
    return reply["result"]


def tell_secrets() -> None:
    """runner must know what a plugin has registered as secret before it gets any message that may hold it."""
    if texts := new_secrets and new_secrets.flush():
        ask("secrets", texts=list(texts))


def describe(error: BaseException) -> dict[str, Any]:
    if isinstance(error, (UndefinedError, AnsibleUndefinedVariable)):
        return {"error": str(error), "kind": "undefined"}
    if isinstance(error, AnsibleError):
        return {"error": str(error), "kind": "unreachable" if isinstance(error, AnsibleConnectionFailure) else "failed"}
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{frame.filename}:{frame.lineno}"
    return {"error": f"{type(error).__name__}: {error}", "kind": "failed", "place": place}
