"""Table 2: SVMs on the features of an ImageNet net."""
