"""Vars plugins. Ansible's own loop over them is used, so it chooses which of them run, when and in what order."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.host import Host
from ansible.parsing import vault
from ansible.plugins.loader import vars_loader
from ansible.utils.display import Display
from ansible.vars.plugins import get_vars_from_path

from . import runtime
from .inventory import inventory_of
from .values import Encoded, as_written

# What each plugin has given in the current call. None stands for host_group_vars, whose files runner reads itself.
given: list[dict[str, Any] | None] = []
vault_openers: set[str] = set()
inventories: dict[str, Any] = {}

loader_at = functools.cache(runtime.make_loader)


def read_vars(stage: str, path: str, base: str, are_hosts: bool, names: list[str], state: str, inventory: Any) -> Any:
    watch_loader()
    if state not in inventories:
        inventories.clear()
        inventories[state] = inventory_of(inventory["listing"])
    known = inventories[state]
    entities = [(known.hosts.get(name) or Host(name)) if are_hosts else known.groups[name] for name in names]
    given.clear()
    get_vars_from_path(loader_at(base), path, entities, stage)
    return given


@functools.cache
def watch_loader() -> None:
    get, every = vars_loader.get, vars_loader.all
    vars_loader.get = lambda *args, **options: watched(get(*args, **options))
    vars_loader.all = lambda *args, **options: map(watched, every(*args, **options))


def watched(plugin: Any) -> Any:
    """Makes a plugin put its variables into `given`, where each plugin's stay apart."""
    if plugin is None or isinstance(plugin, type) or "get_vars" in vars(plugin):
        return plugin
    name = plugin.ansible_name.removeprefix("ansible.legacy.")
    read = getattr(plugin, "get_vars", None)

    def get_vars(loader: Any, path: str, entities: list[Any]) -> dict[str, Any]:
        if name == "ansible.builtin.host_group_vars":
            given.append(None)
            return {}
        warn_if_uncached(plugin, name)
        vaults_before = runtime.vaults_opened
        values = read(loader, path, entities) if read else None
        if not isinstance(values, Mapping):
            raise AnsibleError(f"get_vars of {plugin._original_path} must return a dictionary")
        # A loader keeps what it has decrypted, so later calls do not show it.
        if runtime.vaults_opened > vaults_before:
            vault_openers.add(name)
        written = Encoded(as_written(with_vaults_closed(values)))
        given.append(
            {"name": name, "path": plugin._original_path, "values": written, "opens_vaults": name in vault_openers}
        )
        return {}

    plugin.get_vars = get_vars
    return plugin


warned: set[str] = set()


def warn_if_uncached(plugin: Any, name: str) -> None:
    if name not in warned and hasattr(plugin, "has_option") and plugin.has_option("cache"):
        warned.add(name)
        if plugin.get_option("cache") is False:
            again = 'is asked again only after "meta: refresh_inventory"'
            Display().warning(f"the vars plugin {name} has its cache turned off, but {again}")


def with_vaults_closed(value: Any) -> Any:
    if type(value).__name__ == "AnsibleVaultEncryptedUnicode":
        return {"__ansible_vault": value._ciphertext.decode()}
    if type(value).__name__ == "EncryptedString":
        return {"__ansible_vault": vault.VaultHelper.get_ciphertext(value, with_tags=False)}
    if isinstance(value, Mapping):
        return {key: with_vaults_closed(item) for key, item in value.items()}
    return [with_vaults_closed(item) for item in value] if isinstance(value, list) else value
