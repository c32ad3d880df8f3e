"""TensorBoard's event files: records with checksums, each a protocol buffer.

The libraries that come with its messages import PyTorch or TensorFlow where they find them.
"""

import struct
from collections.abc import Iterable, Iterator
from functools import cache
from operator import itemgetter
from typing import IO, Any

from whichauc.reported.export import Export, Origin
from whichauc.reported.histories import Series
from whichauc.text import counted

# As much of event.proto, summary.proto and tensor.proto as holds scalars: name, number, type, repeated.
_MESSAGES = {
    "Event": [
        ("step", 2, "int64", False),
        ("summary", 5, "Summary", False),
        ("session_log", 7, "SessionLog", False),
    ],
    "SessionLog": [("status", 1, "int32", False)],
    "Summary": [("value", 1, "Value", True)],
    "Value": [
        ("tag", 1, "bytes", False),
        ("simple_value", 2, "float", False),
        ("tensor", 8, "Tensor", False),
    ],
    "Tensor": [
        ("dtype", 1, "int32", False),
        ("tensor_content", 4, "bytes", False),
        ("float_val", 5, "float", True),
        ("double_val", 6, "double", True),
    ],
}
_FLOAT, _DOUBLE = 1, 2
_START = 1


def is_events(start: bytes) -> bool:
    """A record begins with its length and that length's checksum."""
    return len(start) >= 12 and start[4:8] == bytes(4) and _checksum(start[:8]) == start[8:12]


def scalars(files: Iterable[tuple[str, IO[bytes]]], run: Origin, prefix: str, export: Export) -> list[Series]:
    """The series of one run, whose files are given in the order in which they were written."""
    event = _event_type()()
    points: dict[bytes, list[tuple[int, float, bool]]] = {}
    for name, stream in files:
        for _ in _events(stream, event, name, export):
            if event.session_log.status == _START:
                _purge(points.values(), event.step, export)
            for value in event.summary.value:
                if scalar := _scalar(value):
                    logged = points.setdefault(value.tag, [])
                    if logged and event.step < logged[-1][0]:
                        _purge([logged], event.step, export)
                    logged.append((event.step, *scalar))
    found = []
    for tag, logged in filter(itemgetter(1), points.items()):
        steps, values, single = zip(*logged, strict=True)
        found.append(Series(prefix + tag.decode(errors="replace"), run, steps, values, float32=any(single)))
    return found


def _purge(series: Iterable[list[tuple[int, float, bool]]], step: int, export: Export) -> None:
    """When a run restarts, TensorBoard forgets what had been logged from that step on."""
    for logged in series:
        if logged and logged[-1][0] >= step:
            logged[:] = [point for point in logged if point[0] < step]
            export.note(f"A run in {export.file} was restarted. The steps that it purged were left.")


def _events(stream: IO[bytes], event: Any, name: str, export: Export) -> Iterator[None]:
    """Fills `event` with each record in turn, as far as the file is sound."""
    from google.protobuf.message import DecodeError

    count = 0
    while head := stream.read(12):
        size = int.from_bytes(head[:8], "little")
        record = stream.read(size) if is_events(head) else None
        try:
            if record is None or _checksum(record) != stream.read(4):
                raise DecodeError
            event.ParseFromString(record)
        except DecodeError:
            export.note(
                f"{name} is cut off or damaged after {counted(count, 'event')}, and was read that far."
            )
            return
        count += 1
        yield


def _scalar(value: Any) -> tuple[float, bool] | None:
    """The number, and whether it is a float32."""
    if value.HasField("simple_value"):
        return value.simple_value, True
    tensor = value.tensor
    if tensor.dtype not in (_FLOAT, _DOUBLE):
        return None
    form, listed = ("<f", tensor.float_val) if tensor.dtype == _FLOAT else ("<d", tensor.double_val)
    if len(tensor.tensor_content) == struct.calcsize(form):
        listed = struct.unpack(form, tensor.tensor_content)
    return (listed[0], tensor.dtype == _FLOAT) if len(listed) == 1 else None


def _checksum(data: bytes) -> bytes:
    import google_crc32c

    crc: int = google_crc32c.value(data)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")


@cache
def _event_type() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    described, kinds = descriptor_pb2.FileDescriptorProto(name="events"), descriptor_pb2.FieldDescriptorProto
    for message, fields in _MESSAGES.items():
        added = described.message_type.add(name=message)
        for name, number, kind, repeated in fields:
            field = added.field.add(name=name, number=number)
            field.label = kinds.LABEL_REPEATED if repeated else kinds.LABEL_OPTIONAL
            if kind in _MESSAGES:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = kinds.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(described)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Event"))
