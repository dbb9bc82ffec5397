import json
import pickle
import subprocess
import sys
from importlib import resources

import pytest
from google.protobuf import descriptor_pool, text_format

from minigraph.formats import protos
from minigraph.formats.protos.parser import parse_schema


def schemas():
    files = [file for file in resources.files(protos).iterdir() if file.name.endswith(".proto")]
    return [parse_schema(file.name, file.read_text()) for file in files]


def test_session_options_behave_as_messages():
    config = protos.ConfigProto(device_count={"CPU": 3}, gpu_options=protos.GPUOptions(allow_growth=True))
    config.graph_options.optimizer_options.global_jit_level = protos.OptimizerOptions.ON_1
    assert config.SerializeToString().hex() == "0a070a0343505510033202200152041a022801"
    assert text_format.Parse(str(config), protos.ConfigProto()) == config
    assert protos.RunOptions(trace_level=protos.RunOptions.FULL_TRACE).trace_level == 3
    assert protos.DataType.Name(14) == "DT_BFLOAT16"


def test_messages_pickle():
    for message in protos.ConfigProto(allow_soft_placement=True), protos.TensorShapeProto.Dim(size=3):
        assert pickle.loads(pickle.dumps(message)) == message


def test_every_message_loads_and_stays_out_of_the_default_pool():
    for schema in schemas():
        for message in schema.message_type:
            assert getattr(protos, message.name).DESCRIPTOR.file.pool is not descriptor_pool.Default()


@pytest.mark.parametrize("name", ["Config", "NoSuchProto", "__wrapped__"])
def test_unknown_names(name):
    assert not hasattr(protos, name)


def test_a_schema_error_names_its_file():
    with pytest.raises(ValueError, match=r"bad\.proto: expected ';'"):
        parse_schema("bad.proto", 'syntax = "proto3"; package p; message M { int32 a = 1 }')


def test_importing_does_not_load_protobuf():
    script = "import sys, minigraph.formats.protos; sys.exit('google.protobuf' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.tensorflow
def test_fields_are_tensorflows(tensorflow):
    def fields(message):
        for field in message.fields:
            yield [message.full_name, field.number, field.name, field.type]
        for nested in message.nested_types:
            yield from fields(nested)

    names = [message.name for schema in schemas() for message in schema.message_type]
    ours = [field for name in names for field in fields(getattr(protos, name).DESCRIPTOR)]
    script = """
        import importlib, json
        if tf.__version__.startswith("1."):
            importlib.import_module("tensorflow.contrib.training")  # Defines HParamDef.
        from tensorflow.core.framework import reader_base_pb2
        from tensorflow.core.profiler import tfprof_output_pb2
        from tensorflow.core.protobuf import tensor_bundle_pb2
        from tensorflow.core.util import saved_tensor_slice_pb2
        for message, number, name, kind in json.loads(sys.argv[1]):
            if "HParamDef" in message and not tf.__version__.startswith("1."):
                continue
            theirs = tf.ConfigProto.DESCRIPTOR.file.pool.FindMessageTypeByName(message).fields_by_number.get(number)
            if theirs is None and not tf.__version__.startswith("1."):
                continue  # TensorFlow 2 has retired a few.
            if (theirs.name, theirs.type) != (name, kind):
                print(message, name)
    """
    assert tensorflow(script, json.dumps(ours)) == ""
