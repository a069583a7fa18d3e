"""A user's own `caffe.proto` as a schema, with its comments as descriptions."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorSet,
)
from msgspec.structs import replace

from params.schema.declarations.index import all_classes
from params.schema.declarations.legacy import V1LayerParameter
from params.schema.declarations.normalization import BatchNormParameter
from params.schema.dialect import Dialect
from params.schema.fields import Declaration, Field, Kind, Message, Option, message_of
from params.schema.schema import FileKind, Schema, schema_of

_Type = FieldDescriptorProto.Type
_KINDS = {
    "bool": Kind.BOOL,
    "float": Kind.FLOAT,
    "double": Kind.FLOAT,
    "string": Kind.STRING,
    "bytes": Kind.STRING,
}
# These types differ only in their binary form.
_SAME_IN_TEXT = {
    "sint32": "int32",
    "sint64": "int64",
    "sfixed32": "int32",
    "sfixed64": "int64",
    "fixed32": "uint32",
    "fixed64": "uint64",
}
_ZEROS: dict[Kind, Any] = {Kind.BOOL: False, Kind.INT: 0, Kind.FLOAT: 0.0, Kind.STRING: ""}
_UNDESCRIBED = "The .proto file does not describe this."
# Field numbers within descriptor.proto, by which comments are addressed.
_FILE_MESSAGES, _FILE_ENUMS, _FIELDS, _NESTED_MESSAGES, _NESTED_ENUMS, _VALUES = 4, 5, 2, 3, 4, 2
_SourcePath = tuple[int, ...]


class ProtoError(ValueError):
    """The file is not a usable caffe.proto."""


class _ForkEnumValue(str):
    """An enum value that only the user's fork has. Like the members of our enums, it has a name."""

    @property
    def name(self) -> str:
        return str(self)


def load_proto(path: Path) -> Schema:
    """Compile a caffe.proto into a schema. Raises ProtoError if that fails."""
    definitions = _DescriptorIndex(_compile(path))
    built_in = schema_of(Dialect.FORKS).roots
    roots = {kind: definitions.top_level(root.name) or root for kind, root in built_in.items()}
    net = roots[FileKind.NET]
    if net is built_in[FileKind.NET] or net.by_key.keys().isdisjoint(("layer", "layers")):
        raise ProtoError(f"{path.name} is not a caffe.proto: it has no NetParameter with a layer field.")
    return Schema(Dialect.FORKS, roots, str(path.resolve()))


def _compile(path: Path) -> FileDescriptorSet:
    if not path.is_file():
        raise ProtoError(f"{path}: {'it is a folder' if path.is_dir() else 'there is no such file'}.")
    if find_spec("grpc_tools") is None:
        raise ProtoError("Reading a caffe.proto needs the grpcio-tools package, which is not installed.")
    with TemporaryDirectory() as folder:
        output = Path(folder, "descriptors")
        # Its own process, because protoc prints its errors where Python cannot catch them.
        options = ["--include_source_info", "--include_imports", "-I.", f"-o{output}"]
        command = [sys.executable, "-P", "-m", "grpc_tools.protoc", *options, f"./{path.name}"]
        run = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
        if run.returncode:
            printed = run.stderr.decode(errors="replace").splitlines()
            lines = [
                line for line in printed if "warning" not in line.lower() and not line.startswith("W0000")
            ]
            raise ProtoError(f"{path.name} cannot be read as a .proto file: {' '.join(lines[:2])}")
        return FileDescriptorSet.FromString(output.read_bytes())


class _DescriptorIndex:
    """The messages and enums of compiled .proto files, by their full names."""

    def __init__(self, files: FileDescriptorSet) -> None:
        self._classes: dict[str, type[Declaration]] = {cls.__name__: cls for cls in all_classes()}
        self._messages: dict[str, Message] = {}
        self._enums: dict[str, list[tuple[str, int, str]]] = {}
        for file in files.file:
            if _has_only_old_layers(file.message_type):
                self._classes["LayerParameter"] = V1LayerParameter
            comments = {
                tuple(place.path): _one_line(place.leading_comments) or _one_line(place.trailing_comments)
                for place in file.source_code_info.location
            }
            scope = f".{file.package}" if file.package else ""
            for index, message in enumerate(file.message_type):
                self._add_message(scope, message, (_FILE_MESSAGES, index), comments)
            for index, enum in enumerate(file.enum_type):
                self._add_enum(scope, enum, (_FILE_ENUMS, index), comments)

    def top_level(self, name: str) -> Message | None:
        return next((message for message in self._messages.values() if message.name == name), None)

    def _add_message(
        self, scope: str, message: DescriptorProto, place: _SourcePath, comments: dict[_SourcePath, str]
    ) -> None:
        full_name, cls = f"{scope}.{message.name}", self._classes.get(message.name, Declaration)
        fields = partial(self._fields, message, cls, place, comments)
        self._messages[full_name] = Message(message.name, cls, Dialect.FORKS, fields)
        for index, nested in enumerate(message.nested_type):
            self._add_message(full_name, nested, (*place, _NESTED_MESSAGES, index), comments)
        for index, enum in enumerate(message.enum_type):
            self._add_enum(full_name, enum, (*place, _NESTED_ENUMS, index), comments)

    def _add_enum(
        self, scope: str, enum: EnumDescriptorProto, place: _SourcePath, comments: dict[_SourcePath, str]
    ) -> None:
        self._enums[f"{scope}.{enum.name}"] = [
            (value.name, value.number, comments.get((*place, _VALUES, index), ""))
            for index, value in enumerate(enum.value)
        ]

    def _fields(
        self,
        message: DescriptorProto,
        cls: type[Declaration],
        place: _SourcePath,
        comments: dict[_SourcePath, str],
    ) -> Iterator[Field]:
        built_in = message_of(cls, Dialect.FORKS).by_key
        is_nvidia_norm = cls is BatchNormParameter and any(f.name == "scale_filler" for f in message.field)
        rank = {key: index for index, key in enumerate(built_in)}
        for index, proto in sorted(
            enumerate(message.field), key=lambda pair: rank.get(pair[1].name, len(rank))
        ):
            field = self._field(proto, comments.get((*place, _FIELDS, index), ""))
            # NVIDIA's BatchNorm goes by the phase, whatever default its .proto gives use_global_stats.
            goes_by_phase = is_nvidia_norm and field.key == "use_global_stats"
            has_default = proto.HasField("default_value") and not goes_by_phase
            yield _merged(field, built_in[field.key], has_default) if field.key in built_in else field

    def _field(self, proto: FieldDescriptorProto, comment: str) -> Field:
        type_name = _Type.Name(proto.type).removeprefix("TYPE_").lower()
        type_name = _SAME_IN_TEXT.get(type_name, type_name)
        repeated = proto.label == FieldDescriptorProto.LABEL_REPEATED
        field = Field(
            key=proto.name,
            attribute=None,
            kind=_KINDS.get(type_name, Kind.INT),
            type_name=type_name,
            dialect=Dialect.FORKS,
            description=comment or _UNDESCRIBED,
            repeated=repeated,
            required=proto.label == FieldDescriptorProto.LABEL_REQUIRED,
        )
        default: Any
        if nested := self._messages.get(proto.type_name):
            field = replace(
                field, kind=Kind.MESSAGE, type_name=f"message:{nested.name}", nested=lambda: nested
            )
            default = None
        elif values := self._enums.get(proto.type_name):
            options = tuple(
                Option(name, number, text, _ForkEnumValue(name), (name,)) for name, number, text in values
            )
            field = replace(
                field, kind=Kind.ENUM, type_name=f"enum:{proto.type_name.rpartition('.')[2]}", options=options
            )
            default = _ForkEnumValue(proto.default_value or options[0].name)
        elif field.kind is Kind.BOOL:
            default = proto.default_value == "true"
        else:
            zero = _ZEROS[field.kind]
            default = type(zero)(proto.default_value or zero)
        return replace(field, default=() if repeated else default)


def _has_only_old_layers(messages: Iterable[DescriptorProto]) -> bool:
    """Before Caffe had `layer`, the message of `layers` was called LayerParameter."""
    keys = {field.name for message in messages if message.name == "NetParameter" for field in message.field}
    return "layers" in keys and "layer" not in keys


def _merged(loaded: Field, built_in: Field, has_default: bool) -> Field:
    """The field from the user's file, bound to the built-in field's attribute if their types agree."""
    description = built_in.description if loaded.description == _UNDESCRIBED else loaded.description
    # Forks disagree on whether Upsample's scale is whole; its shape rule takes either.
    numeric = loaded.key == "scale" and {loaded.kind, built_in.kind} == {Kind.INT, Kind.FLOAT}
    same_class = (
        loaded.kind is not Kind.MESSAGE
        or built_in.kind is not Kind.MESSAGE
        or loaded.message.cls is built_in.message.cls
    )
    if not (loaded.kind is built_in.kind or numeric) or not same_class:
        return replace(loaded, description=description)
    known = {option.name: option for option in built_in.options}
    options = tuple(
        replace(known[o.name], number=o.number, description=o.description or known[o.name].description)
        if o.name in known
        else o
        for o in loaded.options
    )
    default = next((option.value for option in options if option.name == loaded.default), loaded.default)
    if has_default and default != built_in.default:
        unset = (default,) if built_in.holds_list else default
    else:
        default, unset = built_in.default, built_in.unset
    return replace(
        loaded,
        attribute=built_in.attribute,
        description=description,
        holds_list=built_in.holds_list,
        default=default,
        unset=unset,
        options=options,
        category=built_in.category,
        is_path=built_in.is_path,
        step=built_in.step,
        usual=built_in.usual,
        sides=built_in.sides,
        conditions=built_in.conditions,
    )


def _one_line(comment: str | bytes) -> str:
    # Protobuf hands over bytes where a comment is not UTF-8.
    return " ".join((comment if isinstance(comment, str) else comment.decode(errors="replace")).split())
