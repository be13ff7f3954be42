"""Torch modules, the attention kernel and the training loop."""
