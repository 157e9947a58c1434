"""A connection plugin, in a process of its own for as long as runner is connected to its host."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from typing import Any, Callable

from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader as plugins
from ansible.utils.display import Display

from .channel import Handlers, ask

# How many seconds the plugin gets to tidy up once runner has gone.
CLOSING_TIMEOUT = 30

# runner can start a program in a plugin's stead only if the plugin asks for nothing but these.
PLAIN_OPTIONS = {"args", "stdin", "stdout", "stderr", "env", "cwd", "shell", "bufsize", "close_fds", "executable"}


class HandedOver(BaseException):
    """Unwinds `exec_command`. It is no `Exception`, so that a plugin does not try again."""


@contextlib.contextmanager
def intercepting(method: str, replacement: Callable[..., Any]) -> Iterator[None]:
    """`replacement` gets the method of `Popen` that it stands for as its first argument."""
    original = getattr(subprocess.Popen, method)
    setattr(subprocess.Popen, method, lambda *args, **options: replacement(original, *args, **options))
    try:
        yield
    finally:
        setattr(subprocess.Popen, method, original)


def program_of(args: tuple[Any, ...], options: dict[str, Any]) -> dict[str, Any]:
    """What a call of `Popen` would start."""
    given = args[0] if args else options["args"]
    words = [os.fsdecode(word) for word in ([given] if isinstance(given, (str, bytes)) else given)]
    executable = options.get("executable") and os.fsdecode(options["executable"])
    env = os.environ if options.get("env") is None else options["env"]
    return {
        "words": [executable or "/bin/sh", "-c", *words]
        if options.get("shell")
        else [executable or words[0], *words[1:]],
        "env": {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()},
        "cwd": os.fsdecode(options.get("cwd") or os.getcwd()),
    }


def as_bytes(output: Any) -> bytes:
    if hasattr(output, "read"):
        output = output.read()
    return output.encode(errors="replace") if isinstance(output, str) else bytes(output or b"")


class HostConnection:
    def __init__(self) -> None:
        self.plugin: Any = None
        # Removes what runner has on the host.
        self.last_command: str | None = None

    def handlers(self) -> Handlers:
        return {
            "connect": self.connect,
            "probe": self.probe,
            "execute": self.execute,
            "put": self.put,
            "hand-over": self.hand_over,
            "at-end": lambda command: setattr(self, "last_command", command),
        }

    def connect(self, name: str, context: dict[str, Any], keywords: dict[str, Any], variables: dict[str, Any]) -> Any:
        """Gives the user that the plugin means to log in as, if it knows."""
        play_context = PlayContext()
        for setting, value in context.items():
            setattr(play_context, setting, value)
        self.plugin = plugins.connection_loader.get(
            name, play_context, new_stdin=None, task_uuid=str(uuid.uuid4()), ansible_playbook_pid=str(os.getpid())
        )
        self.plugin.set_options(task_keys=keywords, var_options={**variables, "_extras": {}})
        self.plugin._shell.set_options()
        try:
            return self.plugin.get_option("remote_user")
        except KeyError:
            return self.plugin.default_user or play_context.remote_user

    def execute(self, command: str, stdin: bytes | None = None, sudoable: bool = True) -> dict[str, Any]:
        rc, stdout, stderr = self.plugin.exec_command(command, in_data=stdin, sudoable=sudoable)
        return {"rc": rc, "stdout": as_bytes(stdout), "stderr": as_bytes(stderr)}

    def probe(self, command: str, word: str, stdin: bytes) -> dict[str, Any]:
        """Runs a command. `direct` is the output of a program that got `word` as an argument and `stdin` as input."""
        candidates: list[Any] = []
        direct = None

        def start(original: Any, process: Any, *args: Any, **options: Any) -> None:
            is_plain = len(args) <= 1 and all(name in PLAIN_OPTIONS or not value for name, value in options.items())
            if is_plain and any(word in one for one in program_of(args, options)["words"]):
                candidates.append(process)
            original(process, *args, **options)

        def communicate(original: Any, process: Any, input: Any = None, timeout: Any = None) -> Any:
            nonlocal direct
            streams = original(process, input, timeout)
            if candidates == [process] and input == stdin:
                direct = streams[0]
            return streams

        with intercepting("__init__", start), intercepting("communicate", communicate):
            result = self.execute(command, stdin if self.plugin.has_pipelining else None)
        return {**result, "direct": direct}

    def hand_over(self, command: str, word: str) -> None:
        """Has runner start the program that the plugin would. Files made for it stay until runner answers."""

        def start(original: Any, process: Any, *args: Any, **options: Any) -> None:
            program = program_of(args, options)
            if not any(word in one for one in program["words"]):
                original(process, *args, **options)
                return
            ask("start", **program)
            raise HandedOver

        # With input to come, a plugin asks for neither a terminal nor a closed standard input.
        with intercepting("__init__", start), contextlib.suppress(HandedOver):
            self.execute(command, b"\n")

    def put(self, content: bytes, target: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            source = os.path.join(folder, "input")
            with open(source, "wb") as file:
                file.write(content)
            self.plugin.put_file(source, target)

    def close(self) -> None:
        """Runs when runner has closed the connection, or has died."""
        faulthandler.dump_traceback_later(CLOSING_TIMEOUT, exit=True)
        display = Display()
        display.display = display.warning = display.error = lambda *_, **__: None
        with contextlib.suppress(Exception):
            if self.last_command:
                self.execute(self.last_command)
        with contextlib.suppress(Exception):
            self.plugin.close()
