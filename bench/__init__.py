"""Benchmarks: `python -m bench.accuracy` and `python -m bench.speed`, from the checkout."""
