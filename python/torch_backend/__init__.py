"""The PyTorch back end, on which the studio's own loop finds a recipe without a graphics card."""
