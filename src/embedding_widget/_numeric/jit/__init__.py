"""Compiled kernels and the threads that run them. Only `thread_pool` can be imported without numba."""
