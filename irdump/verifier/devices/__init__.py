"""Checks that the nodes have kernels on some device, or on the one that is named."""
