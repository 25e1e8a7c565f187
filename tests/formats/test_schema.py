import subprocess
import sys

from google.protobuf.descriptor_pb2 import (
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

from antnet.formats import caffe_pb2
from tests.support import ROOT

OURS = FileDescriptorProto.FromString(caffe_pb2.DESCRIPTOR.serialized_pb)
PACKED_AS_BYTES = {"BlobProto.data": "TYPE_FLOAT", "BlobProto.double_data": "TYPE_DOUBLE"}


def describe(file):
    """Each field's number, label, type, default and packing. An enum is its names and numbers."""
    enums = {f".{file.package}.{enum.name}": enum for enum in file.enum_type}
    for message in file.message_type:
        enums |= {f".{file.package}.{message.name}.{enum.name}": enum for enum in message.enum_type}
    fields = {}
    for message in file.message_type:
        for field in message.field:
            kind = field.type_name.rpartition(".")[2] or FieldDescriptorProto.Type.Name(field.type)
            if enum := enums.get(field.type_name):
                kind = {value.name: value.number for value in enum.value}
            default = field.default_value
            if kind == "TYPE_FLOAT" and default:
                default = float(default)
            facts = field.number, field.label, kind, default, field.options.packed
            fields[f"{message.name}.{field.name}"] = facts
    return fields


def test_every_field_is_as_real_caffe_declares_it(caffe):
    printed = caffe.script(
        "print(json.dumps(caffe.proto.caffe_pb2.DESCRIPTOR.serialized_pb.hex()))"
    )
    real = describe(FileDescriptorProto.FromString(bytes.fromhex(printed)))
    ours = describe(OURS)
    assert len(ours) > 150
    for name, element in PACKED_AS_BYTES.items():
        number = ours.pop(name)[0]
        assert real[name] == (number, FieldDescriptorProto.LABEL_REPEATED, element, "", True)
    assert ours == {name: real[name] for name in ours}


def test_the_generated_module_is_up_to_date(tmp_path):
    compiled = tmp_path / "descriptor"
    command = ["-m", "grpc_tools.protoc", "-I.", f"-o{compiled}", "antnet/formats/caffe.proto"]
    subprocess.run([sys.executable, *command], cwd=ROOT, check=True)
    assert describe(FileDescriptorSet.FromString(compiled.read_bytes()).file[0]) == describe(OURS)
