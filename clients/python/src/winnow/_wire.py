"""Plain dictionaries to the contract's messages, and back."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timezone, tzinfo
from importlib import resources
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor

from winnow._generated.methods import INLINE_JSON

_OFFSET = r"[+-]\d\d:\d\d"
_BASE64 = re.compile(r"[\w+/-]*={0,2}", re.ASCII)

# A pool of its own keeps the contract from clashing with anything else that the program imports.
_pool = descriptor_pool.DescriptorPool()
_contract = resources.files("winnow._generated").joinpath("contract.binpb").read_bytes()
for _file in descriptor_pb2.FileDescriptorSet.FromString(_contract).file:
    _pool.Add(_file)


def encode(method: str, fields: Mapping[str, Any]) -> bytes:
    """Return a method's request. A field that is None is left out."""
    descriptor = _pool.FindMethodByName(method).input_type
    request = message_factory.GetMessageClass(descriptor)()
    try:
        return json_format.ParseDict(_to_proto(descriptor, fields), request).SerializeToString()
    except json_format.ParseError as error:
        raise ValueError(str(error)) from None


def decode(method: str, data: bytes) -> dict[str, Any]:
    """Return a method's reply."""
    descriptor = _pool.FindMethodByName(method).output_type
    fields = json_format.MessageToDict(
        parse(descriptor.full_name, data), preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    return _from_proto(descriptor, fields)


def parse(name: str, data: bytes) -> Any:
    """Return the message of this name that data holds."""
    return message_factory.GetMessageClass(_pool.FindMessageTypeByName(name)).FromString(data)


def _to_proto(descriptor: Any, fields: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name, value in fields.items():
        field = descriptor.fields_by_name.get(name)
        if field is None:
            raise ValueError(f"{descriptor.name} has no field {name!r}")
        if value is None:
            continue
        if _is_time(field) and not _is_list(field):
            result[name] = _to_time(name, value, fields.get("time_zone"))
        elif not _is_list(field):
            result[name] = _value_to_proto(field, value)
        elif isinstance(value, str | Mapping):
            raise TypeError(f"{name} must be a list, not a {type(value).__name__}")
        else:
            result[name] = [_value_to_proto(field, item) for item in value]
    if "time_zone" in descriptor.fields_by_name and not result.get("time_zone"):
        # A Timestamp cannot hold the offset that a time was given with.
        given = result.get("now") or result.get("as_of") or result.get("time") or ""
        result["time_zone"] = given[-6:] if re.search(_OFFSET + "$", given) else ""
    return result


def _to_time(name: str, value: Any, zone: str | None) -> str:
    """Return a time in RFC 3339. A plain date is its midnight, in the request's time zone or else in UTC."""
    if isinstance(value, str) and "T" not in value:
        with suppress(ValueError):
            value = date.fromisoformat(value)
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time(), _zone_named(zone)).isoformat().replace("+00:00", "Z")
    text = _to_json(value) if isinstance(value, datetime) else value
    if not isinstance(text, str) or not re.search(f"T.*(Z|{_OFFSET})$", text):
        raise ValueError(f"{name}: it must be a date or a time, such as 2024-03-01 or 2024-03-01T09:00:00Z")
    return text


def _zone_named(name: str | None) -> tzinfo | None:
    if not name:
        return timezone.utc
    try:
        return datetime.strptime(name, "%z").tzinfo if re.fullmatch(_OFFSET, name) else ZoneInfo(name)
    except (KeyError, ValueError):
        raise ValueError(f"time_zone: {name!r} is neither an offset nor a zone that this machine knows") from None


def _to_enum(field: Any, value: str) -> str:
    prefix = re.sub(r"\B(?=[A-Z])", "_", field.enum_type.name).upper() + "_"
    names = [v.name for v in field.enum_type.values]
    if (name := prefix + value.upper().removeprefix(prefix)) in names:
        return name
    choices = ", ".join(repr(name.removeprefix(prefix).lower()) for name in names[1:])
    raise ValueError(f"{field.name}: it must be one of {choices}, not {value!r}")


def _to_struct(path: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise TypeError(f"{path}: its keys must be strings")
        return {key: _to_struct(f"{path}[{key!r}]", member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_to_struct(f"{path}[{i}]", member) for i, member in enumerate(value)]
    if isinstance(value, date):
        return _to_json(value)
    if value is not None and not isinstance(value, str | int | float):
        raise TypeError(f"{path}: a {type(value).__name__} cannot be written as JSON")
    return value


def _to_base64(name: str, value: Any) -> str:
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    text = value.replace("\r", "").replace("\n", "") if isinstance(value, str) else None
    # protobuf would drop what is not base64, and send the rest.
    if text is None or not _BASE64.fullmatch(text) or len(text.rstrip("=")) % 4 == 1:
        raise ValueError(f"{name}: it must be bytes, or a string in base64")
    return text


def _value_to_proto(field: Any, value: Any) -> Any:
    if field.full_name in INLINE_JSON:
        return json.dumps(value, separators=(",", ":"), allow_nan=False, default=_to_json)
    if field.type == FieldDescriptor.TYPE_BYTES:
        return _to_base64(field.name, value)
    if isinstance(value, bytes | bytearray | memoryview):
        raise TypeError(f"{field.name} does not take bytes")
    if field.enum_type and isinstance(value, str):
        return _to_enum(field, value)
    if field.message_type is None or _is_time(field):
        return _to_json(value) if isinstance(value, date) else value
    if not isinstance(value, Mapping):
        raise TypeError(f"{field.name}: it takes a dict, not a {type(value).__name__}")
    return _to_proto(field.message_type, value) if _is_ours(field) else _to_struct(field.name, value)


def _to_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "model_dump"):  # a reply from OpenAI's or Anthropic's SDK, written as they would send it
        unsent = getattr(value, "__api_exclude__", None)  # what an SDK's helper added, such as parsed arguments
        return value.model_dump(mode="json", exclude_unset=True, by_alias=True, exclude=unsent)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def _from_proto(descriptor: Any, fields: dict[str, Any]) -> dict[str, Any]:
    result = {}
    for name, value in fields.items():
        field = descriptor.fields_by_name[name]
        if _is_list(field):
            result[name] = [_value_from_proto(field, item) for item in value]
        elif value or field.full_name not in INLINE_JSON:
            result[name] = _value_from_proto(field, value)
    return result


def _value_from_proto(field: Any, value: Any) -> Any:
    if field.full_name in INLINE_JSON:
        return json.loads(value)
    if field.cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        return int(value)  # protobuf's JSON has these as strings
    return _from_proto(field.message_type, value) if _is_ours(field) else value


def _is_time(field: Any) -> bool:
    return field.message_type is not None and field.message_type.full_name == "google.protobuf.Timestamp"


def _is_map(field: Any) -> bool:
    return field.message_type is not None and bool(field.message_type.GetOptions().map_entry)


def _is_ours(field: Any) -> bool:
    return field.message_type is not None and field.message_type.file.package == "winnow.v1" and not _is_map(field)


def _is_list(field: Any) -> bool:
    # protobuf 6 brought is_repeated, and 7 took label away.
    repeated = field.is_repeated if hasattr(field, "is_repeated") else field.label == FieldDescriptor.LABEL_REPEATED
    return repeated and not _is_map(field)
