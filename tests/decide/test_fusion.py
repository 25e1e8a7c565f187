import numpy as np

from antnet.decide.fusion import fuse, rank


def test_a_repeated_view_counts_once_and_a_missing_one_not_at_all():
    scores = np.array([[1.0, 0.0], [0.6, 0.4], [0.1, 0.9], [0.3, 0.7]])
    fused = fuse(scores, [0, 0, 0, 2], ["head", "head", "dorsal", "head"], 3)
    # Specimen 0: the heads' mean (0.8, 0.2), plus the dorsal (0.1, 0.9), halved.
    np.testing.assert_allclose(fused, [[0.45, 0.55], [0, 0], [0.3, 0.7]])


def test_of_equals_the_lower_label_ranks_first():
    assert rank(np.array([[0.2, 0.4, 0.4]]), 5).tolist() == [[1, 2, 0]]
