"""Plain, slow, double-precision versions of what the kernels compute."""
