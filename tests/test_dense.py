import pytest
import torch

from blobsmith.models.dense import Dense, make_dense


@pytest.mark.parametrize("shape", [(5,), (1, 5), (300, 5), (2, 7, 5)])
def test_it_is_a_linear_layer_with_the_same_gradients(shape):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(5, 3), torch.randn(shape, requires_grad=True)

    def answers():
        output = layer(inputs)
        return output, torch.autograd.grad(output.square().sum(), [inputs, *layer.parameters()])

    expected = answers()
    make_dense(layer)
    assert isinstance(layer, Dense)
    torch.testing.assert_close(answers(), expected, atol=1e-4, rtol=1e-5)
