"""Cache plugins, as a store of each host's facts."""

from __future__ import annotations

import functools
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.loader import cache_loader


@functools.cache
def cache_named(name: str) -> Any:
    plugin = cache_loader.get(name)
    if plugin is None:
        raise AnsibleError("it could not be loaded")
    return plugin


def open_cache(name: str) -> str | None:
    """What is wrong with the plugin, if anything."""
    try:
        cache_named(name)
    except Exception as error:
        return str(error)
    return None


def read_facts(name: str, host: str) -> Any:
    cache = cache_named(name)
    try:
        return cache.get(host) if cache.contains(host) else None
    except KeyError:
        # The entry has expired in between.
        return None


def write_facts(name: str, host: str, facts: dict[str, Any]) -> None:
    cache = cache_named(name)
    if facts:
        cache.set(host, facts)
    elif cache.contains(host):
        cache.delete(host)
