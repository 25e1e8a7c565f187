import pytest

from antnet.errors import AntnetError
from antnet.formats.caffe_pb2 import NetParameter
from antnet.formats.prototxt import layer_texts, parse
from tests.support import edit


def test_braces_in_comments_and_strings_do_not_end_a_layer():
    first, second = "layer { name: \"a}\" # }\n x { y: '{' } }", "layer: < name: 'layer' >"
    text = f'name: "layer {{" # layer {{\nstate {{ }} {first}\n{second}'
    assert list(layer_texts(text)) == [first, second]


def test_the_deploy_net_runs_from_data_to_prob(run):
    layers = parse(run.deploy.read_text(), NetParameter(), "deploy", strict=True).layer
    assert (layers[0].type, layers[0].top) == ("Input", ["data"])
    assert (layers[-1].type, layers[-1].bottom, layers[-1].top) == ("Softmax", ["fc8"], ["prob"])
    assert not {"Data", "Accuracy", "SoftmaxWithLoss"} & {layer.type for layer in layers}


def test_a_layer_that_our_schema_lacks_is_deployed_as_written(run):
    power = 'layer { name: "p" type: "Power" bottom: "fc6" top: "fc6" power_param { scale: 3 } }'
    edit(run.train_val, r'layer \{ name: "relu6".*', power)
    assert power in run.derive_deployment().prototxt


def test_a_crop_sizes_the_input(run):
    edit(run.train_val, "transform_param {", "transform_param { crop_size: 227")
    entrance = parse(run.derive_deployment().prototxt, NetParameter(), "deploy").layer[0]
    assert entrance.input_param.shape[0].dim == [1, 1, 227, 227]


def test_a_syntax_error_names_the_file_and_the_line(run):
    run.train_val.write_text('name: "x"\nlayer { convolution_param { num_output: many } }')
    with pytest.raises(AntnetError, match=r"train_val\.prototxt, line 2: .*many"):
        run.derive_deployment()
