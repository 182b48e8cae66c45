"""Facts computed from the IR: uses, order, frames, calls, shapes and resources."""
