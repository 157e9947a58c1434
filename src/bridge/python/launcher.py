"""Runs on the host, as the __main__.py of the folder that holds the modules and their module_utils.

    python FOLDER unpack MODULE                 stores the files that arrive on standard input
    python FOLDER run MODULE                    runs a module with the arguments on standard input
    python FOLDER run-telling-secrets MODULE    also prints the values of its no_log arguments, for runner to mask

Any further arguments are for runner_host.server.start, which leaves a warm Python behind. Hosts may have Python 3.6.
"""

import json
import os
import runpy
import sys
from typing import Any, List

FOLDER = os.path.dirname(os.path.abspath(__file__))


def unpack() -> None:
    import gzip

    os.umask(0o077)
    for name, text in json.loads(gzip.decompress(sys.stdin.buffer.read())).items():
        path = os.path.join(FOLDER, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(text.encode("latin-1"))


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
    if action == "unpack":
        unpack()
    else:
        run(name, action == "run-telling-secrets")


def main(action: str, name: str, *warm: str) -> None:
    # Byte code is worth keeping whatever the environment says, as it goes when the folder does.
    sys.dont_write_bytecode = False
    if warm and action != "unpack":
        import ansible.module_utils.basic  # noqa: F401

        from runner_host import leave, server

        # This returns once here, and once in a new process for each later call.
        request = server.start(*warm)
        if request:
            leave.run_and_leave(lambda: perform(*request))
            return
    perform(action, name)


main(*sys.argv[1:])
