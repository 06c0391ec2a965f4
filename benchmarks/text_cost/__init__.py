"""Every reader of text on inputs of two lengths: `python -m benchmarks.text_cost --help`."""
