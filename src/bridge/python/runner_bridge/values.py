"""Values as JSON. What JSON cannot hold is {TAG: kind, "value": ...}. ../../plugins/codec.ts is the other end."""

from __future__ import annotations

import base64
import copy
import datetime
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Callable

from ansible import template
from ansible.utils import unsafe_proxy
from jinja2 import StrictUndefined, Undefined

TAG = "\0"
OMIT = f"__omit_place_holder__{secrets.token_hex(20)}"
UNREAD = object()

# Before 2.19, Ansible renders any text that is not marked as data. Since then, only text marked as a template.
MARKS_TEMPLATES = hasattr(template, "trust_as_template")

Ask = Callable[..., Any]

# The templates that stand for variables which could not be rendered, and why not.
failures: dict[str, dict[str, Any]] = {}


def as_template(text: str) -> Any:
    return template.trust_as_template(text) if MARKS_TEMPLATES else text


def as_data(text: str) -> Any:
    return text if MARKS_TEMPLATES or "{" not in text else unsafe_proxy.wrap_var(text)


class View(dict[Any, Any]):
    """A dict whose members runner renders when they are first read, such as the variables or `hostvars`."""

    # Keeps Ansible before 2.19 from reading every member in search of templates.
    __UNSAFE__ = True

    def __init__(self, keys: Iterable[Any] = (), read: Callable[[Any], Any] = lambda _: None) -> None:
        super().__init__(dict.fromkeys(keys, UNREAD))
        self.read = read

    def __getitem__(self, key: Any) -> Any:
        if super().__getitem__(key) is UNREAD:
            self[key] = self.read(key)
        return super().__getitem__(key)

    def __iter__(self) -> Iterator[Any]:
        # Having this keeps dict(view) and update(view) from copying the unread members as they are.
        return super().__iter__()

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def pop(self, key: Any, *default: Any) -> Any:
        self.get(key)
        return super().pop(key, *default)

    def popitem(self) -> tuple[Any, Any]:
        key, value = super().popitem()
        return key, self.read(key) if value is UNREAD else value

    def setdefault(self, key: Any, default: Any = None) -> Any:
        self.get(key)
        return super().setdefault(key, default)

    def items(self) -> Any:
        return dict(self).items()

    def values(self) -> Any:
        return dict(self).values()

    def copy(self) -> View:
        return self.copied(lambda value: value)

    def __copy__(self) -> View:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> View:
        return self.copied(copy.deepcopy)

    def __or__(self, other: Any) -> Any:
        merged = self.copy()
        merged.update(other)
        return merged

    def __eq__(self, other: object) -> bool:
        return dict(self) == other

    def __ne__(self, other: object) -> bool:
        return dict(self) != other

    def __repr__(self) -> str:
        return repr(dict(self))

    def copied(self, duplicate: Callable[[Any], Any]) -> View:
        made = View(self, self.read)
        made.update({key: duplicate(value) for key, value in super().items() if value is not UNREAD})
        return made


def decode(data: Any, ask: Ask) -> Any:
    if isinstance(data, str):
        return as_data(data)
    if isinstance(data, list):
        return [decode(item, ask) for item in data]
    if not isinstance(data, dict):
        return data
    if TAG not in data:
        return {key: decode(item, ask) for key, item in data.items()}
    kind, value = data[TAG], decode(data["value"], ask)
    if kind == "view":
        return View(value["keys"], lambda key: ask("member", view=value["id"], key=key))
    return DECODERS[kind](value)


def failing_template(failure: dict[str, Any]) -> Any:
    """Under Ansible a plugin sees a variable unrendered, and meets its fault only by rendering it."""
    hint = re.sub(r"[^\w .,:()-]", "", failure["message"])
    text = f"{{{{ undef(hint='{hint}') }}}}" if failure["undefined"] else f"{{{{ undef() | mandatory('{hint}') }}}}"
    failures[text] = failure
    return as_template(text)


DECODERS: dict[str, Callable[[Any], Any]] = {
    "pairs": dict,
    "tuple": tuple,
    "bytes": base64.b64decode,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda microseconds: datetime.timedelta(microseconds=microseconds),
    "omit": lambda _: OMIT,
    # Joining its characters takes off the mark that `decode` has given it as data.
    "template": lambda source: as_template("".join(list(source))),
    "undefined": lambda failure: StrictUndefined(hint=failure["message"]),
    "unrendered": failing_template,
}


class Encoded:
    """A part of a value that has been encoded already."""

    def __init__(self, data: Any) -> None:
        self.data = data


def encode(value: Any) -> Any:
    if isinstance(value, Undefined):
        return tagged("undefined", {"message": value._undefined_message, "undefined": True})
    if isinstance(value, str):
        if value in failures:
            return tagged("undefined", failures[value])
        return tagged("omit", None) if value == OMIT else value
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != TAG for key in value):
            return {key: encode(value[key]) for key in value}
        return tagged("pairs", [[encode(key), encode(value[key])] for key in value])
    return encode_object(value)


def as_written(value: Any) -> Any:
    """Encodes a value, and says which of its texts are templates."""
    if isinstance(value, Mapping):
        return tagged("pairs", [[encode(key), as_written(value[key])] for key in value])
    if isinstance(value, list):
        return [as_written(item) for item in value]
    if isinstance(value, str) and "{" in value:
        is_template = template.is_trusted_as_template(value) if MARKS_TEMPLATES else not hasattr(value, "__UNSAFE__")
        return tagged("template", value) if is_template else value
    return encode(value)


def encode_object(value: Any) -> Any:
    if isinstance(value, Encoded):
        return value.data
    if isinstance(value, (bytes, bytearray)):
        return tagged("bytes", base64.b64encode(value).decode())
    if isinstance(value, datetime.date):
        return tagged("datetime" if isinstance(value, datetime.datetime) else "date", value.isoformat())
    if isinstance(value, datetime.timedelta):
        return tagged("timedelta", value // datetime.timedelta(microseconds=1))
    if type(value).__name__ == "_OmitType":
        return tagged("omit", None)
    if not isinstance(value, Iterable) or type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode"):
        return str(value)
    items = [encode(item) for item in value]
    return tagged("tuple", items) if isinstance(value, tuple) else items


def tagged(kind: str, value: Any) -> dict[str, Any]:
    return {TAG: kind, "value": value}
