"""A Python that stays on the host with module_utils.basic loaded, and forks for each call of a module.

A client writes `PID ACTION MODULE` to one pipe. On another it reads `PID begun`, and then `PID STATUS`, which is
negative for a signal. If the server ends without `begun`, the client starts a fresh Python. Both pipes, and the
client's streams, are opened through /proc, so nothing holds a file system. The server never sees a module's arguments.
"""

import atexit
import contextlib
import gc
import importlib
import mmap
import os
import select
import sys
import time
from typing import List, Optional, Set

from . import state

# How often, in seconds, an idle server looks whether its shell has been killed. One that exits ends the server itself.
WATCH_INTERVAL = 0.5
CLIENT_STREAMS = ((5, os.O_RDONLY), (6, os.O_WRONLY), (7, os.O_WRONLY))


def start(program: str, shell: str, file: str, setup: str) -> Optional[List[str]]:
    """Leaves a server and returns [], or None where that is not safe. Returns again in each fork, with its request."""
    try:
        if not (state.is_started_by(program) and state.may_stay(shell)):
            return None
        began = state.process_began()
        flush()
        freeze()
        child = os.fork()
    except Exception:
        return None
    if child:
        os.waitpid(child, 0)
        return []
    try:
        server = Server(program, shell, file)
        # The second fork keeps the server from being a child of the module that this process goes on to run.
        pid = os.fork()
        if pid:
            server.register(pid, setup)
        elif server.watched.add_loaded(began) and server.serve():
            return server.request
    except BaseException:
        pass
    os._exit(0)


class Server:
    def __init__(self, program: str, shell: str, file: str) -> None:
        self.shell, self.shell_started, self.file = shell, state.start_time(shell), file
        self.watched = state.Watched(program)
        self.request: List[str] = []
        os.setsid()
        null = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(null, stream)
        os.close(null)
        # Clients see a pipe end when the server does, as it holds the writing ends.
        self.requests, self.requests_writer = os.pipe()
        self.answers_reader, self.answers = os.pipe()
        self.pipes = (self.requests, self.requests_writer, self.answers_reader, self.answers)

    def register(self, pid: int, setup: str) -> None:
        """Writes the file that src/host/session/residents.ts describes."""
        os.umask(0o077)
        with open(self.file, "w") as file:
            print(pid, state.start_time(str(pid)), self.requests, self.answers, setup, file=file)

    def serve(self) -> bool:
        """Returns True in a process that is to run the request, and False when the server is to end."""
        while True:
            freeze()
            client = self.next_client()
            if client is None or self.watched.has_changed():
                return False
            imported = mmap.mmap(-1, 1 << 14)
            leader = os.fork()
            if not leader:
                self.run_for(client)
                atexit.register(report_imports, os.getpid(), set(sys.modules), imported)
                return True
            if os.waitpid(leader, 0)[1] != 0 or not self.preload(imported.read().rstrip(b"\0").decode().split()):
                return False

    def next_client(self) -> Optional[str]:
        while not select.select([self.requests], [], [], WATCH_INTERVAL)[0]:
            if not os.path.exists(self.file) or state.start_time(self.shell) != self.shell_started:
                return None
        client, *self.request = os.fsdecode(os.read(self.requests, 4096)).rstrip("\n").split(" ", 2)
        return client

    def run_for(self, client: str) -> None:
        """Returns only in the module's process. Its parent leads a new session, as a shell does for a fresh Python."""
        try:
            os.setsid()
            for stream, (theirs, mode) in enumerate(CLIENT_STREAMS):
                opened = os.open(f"/proc/{client}/fd/{theirs}", mode | os.O_NONBLOCK)
                os.set_blocking(opened, True)
                os.dup2(opened, stream)
                os.close(opened)
            os.close(self.requests_writer)
            pid = os.fork()
            if pid:
                status = os.waitpid(pid, 0)[1]
                self.answer(client, -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
                os._exit(0)
        except BaseException:
            os._exit(1)
        self.answer(client, "begun")
        for descriptor in (self.requests, self.answers_reader, self.answers):
            os.close(descriptor)
        # The finders remember what folders held, and later modules have been added since.
        sys.path_importer_cache.clear()
        if sys.version_info < (3, 7) and "random" in sys.modules:
            sys.modules["random"].seed()

    def answer(self, client: str, what: object) -> None:
        os.write(self.answers, f"{client} {what}\n".encode())

    def preload(self, names: List[str]) -> bool:
        """Imports what a call took from the standard library, for later calls. False if the server is then unfit."""
        if not names:
            return True
        before, began = set(sys.modules), time.time()
        for name in names:
            importlib.import_module(name)
        flush()
        added = [sys.modules[name] for name in set(sys.modules) - before]
        if any(map(state.is_third_party, added)):
            return False
        return state.may_stay(self.shell, self.pipes) and self.watched.add_loaded(began)


def report_imports(pid: int, preloaded: Set[str], imported: mmap.mmap) -> None:
    """Only the standard library is named, since others may read settings or open connections as they load."""
    if os.getpid() == pid:
        names = [
            name
            for name, module in list(sys.modules.items())
            if name not in preloaded and state.is_standard(name, module)
        ]
        with contextlib.suppress(ValueError):
            imported.write(" ".join(names).encode())


def freeze() -> None:
    """A fork then copies fewer pages, and exits sooner."""
    if hasattr(gc, "freeze"):
        gc.freeze()


def flush() -> None:
    """What is still in a buffer would otherwise be printed by every fork."""
    sys.stdout.flush()
    sys.stderr.flush()
