"""A fast PyTorch stand-in for the engine, on which the studio's own loop finds a recipe without a graphics card."""
