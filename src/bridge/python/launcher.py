"""Runs on the host, as the __main__.py of the folder that holds the modules and their module_utils.

    python FOLDER unpack MODULE                 stores the files that arrive on standard input
    python FOLDER run MODULE                    then runs a module with the arguments that follow them
    python FOLDER run-telling-secrets MODULE    also prints the values of its no_log arguments, for runner to mask

The files are ten digits, which give a size, and that many bytes of compressed JSON.
Any further arguments are for runner_host.server.start, which leaves a warm Python behind. Hosts may have Python 3.6.
"""

import gc
import json
import os
import runpy
import sys
from typing import Any, List

FOLDER = os.path.dirname(os.path.abspath(__file__))


def receive(size: int) -> bytes:
    """Unbuffered, so that the arguments that follow stay out of the memory of a warm Python."""
    received = b""
    while len(received) < size:
        chunk = os.read(0, size - len(received))
        if not chunk:
            raise EOFError("the module's code did not arrive whole")
        received += chunk
    return received


def unpack() -> None:
    archive = receive(int(receive(10)))
    if not archive:
        return
    import zlib

    umask = os.umask(0o077)
    for name, text in json.loads(zlib.decompress(archive)).items():
        path = os.path.join(FOLDER, name)
        if os.path.exists(path):
            continue
        os.makedirs(os.path.dirname(path), exist_ok=True)
        # Another call may be storing or importing the same file.
        draft = f"{path}.{os.getpid()}"
        with open(draft, "wb") as file:
            file.write(text.encode("latin-1"))
        os.rename(draft, path)
    os.umask(umask)
    # The finders remember what folders held.
    sys.path_importer_cache.clear()


def run(name: str, tell_secrets: bool) -> None:
    from ansible.module_utils import basic

    basic._ANSIBLE_ARGS = sys.stdin.buffer.read()
    basic._ANSIBLE_PROFILE = "legacy"
    instances: List[Any] = []
    initialise = basic.AnsibleModule.__init__

    def remember(instance: Any, *args: Any, **kwargs: Any) -> None:
        instances.append(instance)
        initialise(instance, *args, **kwargs)

    basic.AnsibleModule.__init__ = remember
    del sys.argv[1:]
    try:
        # A module that starts itself again under another Python looks for these two names.
        known = {"_module_fqn": name, "_modlib_path": FOLDER}
        runpy.run_module(name, init_globals=known, run_name="__main__", alter_sys=True)
    finally:
        secrets = [str(value) for instance in instances for value in getattr(instance, "no_log_values", ())]
        if secrets and tell_secrets:
            sys.stderr.write("\nrunner-secrets " + json.dumps(secrets) + "\n")


def perform(action: str, name: str) -> None:
    if action != "unpack":
        run(name, action == "run-telling-secrets")


def main(action: str, name: str, *warm: str) -> None:
    # Byte code is worth keeping whatever the environment says, as it goes when the folder does.
    sys.dont_write_bytecode = False
    unpack()
    if not warm:
        perform(action, name)
        return
    # Importing makes many objects and next to no garbage.
    gc.disable()
    import ansible.module_utils.basic  # noqa: F401

    from runner_host import leave, server

    # This returns once here, and once in a new process for each later call.
    request = server.start(*warm)
    gc.enable()
    if request is None:
        perform(action, name)
        return
    if request:
        action, name = request
        unpack()
    leave.run_and_leave(lambda: perform(action, name))


main(*sys.argv[1:])
