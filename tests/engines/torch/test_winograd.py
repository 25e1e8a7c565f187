"""The layers' tests meet only the form of the transforms that suits this processor."""

import numpy as np
import pytest
import torch

from antnet.engines.torch.winograd import Sandwich


@pytest.mark.parametrize("is_in_two", [False, True])
def test_both_forms_of_a_transform(is_in_two):
    values = np.random.default_rng(0)
    matrix, squares = values.normal(size=(4, 7)), values.normal(size=(7, 7, 10))
    sandwich = Sandwich(matrix)
    sandwich.is_in_two = is_in_two
    found = sandwich @ torch.tensor(squares.reshape(49, 10), dtype=torch.float32)
    expected = np.einsum("ai,ijn,bj->abn", matrix, squares, matrix)
    np.testing.assert_allclose(found, expected.reshape(16, 10), atol=1e-4)
