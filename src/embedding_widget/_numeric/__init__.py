"""Numerical groundwork: the feature matrix, compiled kernels, threads and principal components."""
