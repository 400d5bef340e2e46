"""Each figure is measured beside its baseline, interleaved, in one run."""
