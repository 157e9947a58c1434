"""ARA's action plugins use the API client of its callback, which under runner is in another process."""

from __future__ import annotations

import sys
from typing import Any

from ansible.errors import AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.play import Play

from .channel import ask

CLIENTS = "ara.clients.utils"


class RemoteClient:
    def __getattr__(self, method: str) -> Any:
        return lambda *args, **options: ask("ara", call={"method": method, "args": args, "options": options})


def lend_client(action: Any, task: Any) -> None:
    """In an action's process: gives one of ARA's plugins the client, and the play by which it finds its playbook."""
    clients = sys.modules.get(CLIENTS)
    own = action.__init__.__globals__.values() if hasattr(action.__init__, "__globals__") else ()
    if clients is None or not any(one is clients or one is clients.active_client for one in own):
        return
    clients.active_client._instance = RemoteClient
    play = Play()
    play._uuid = ask("ara", call=None)
    task._parent = Block(play=play)


def answer(call: dict[str, Any] | None, play: Any) -> Any:
    """In the callbacks' process: makes a call of the client. Without one, gives the play's identifier."""
    clients = sys.modules.get(CLIENTS)
    if clients is None or clients.active_client._instance is None:
        raise AnsibleError("ARA's callback is not among those of this run")
    if call is None:
        return play._uuid
    return getattr(clients.active_client(), call["method"])(*call["args"], **call["options"])
