"""Benchmarks of the whole product: `make benchmark`. Linux only, for /proc."""
