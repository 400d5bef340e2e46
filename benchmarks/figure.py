import statistics
import time
from dataclasses import dataclass


@dataclass
class Figure:
    """Samples are in seconds."""

    what: str
    samples: list
    baseline: str
    baseline_samples: list
    target: float | None = None

    def __str__(self):
        ratio = statistics.median(self.samples) / statistics.median(self.baseline_samples)
        target = f"≤ {self.target:g}×" if self.target else ""
        cells = [
            self.what,
            _spread(self.samples),
            self.baseline,
            _spread(self.baseline_samples),
            f"{ratio:.2f}×",
            target,
        ]
        return f"| {' | '.join(cells)} |"


def _spread(samples):
    low, *_, high = (each * 1000 for each in statistics.quantiles(samples, n=10, method="inclusive"))
    return f"{statistics.median(samples) * 1000:.1f} ({low:.1f}–{high:.1f})"


def interleaved(*probes, times, warm_up=3):
    """Call each probe in turn, and return a list of samples for each."""
    rounds = [[probe() for probe in probes] for _ in range(warm_up + times)]
    return [list(samples) for samples in zip(*rounds[warm_up:], strict=True)]


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def rest():
    """Lets the last sample's work end, so that it does not fall into the next."""
    time.sleep(0.08)


def cpu_of(pid):
    """Of all its threads, by the scheduler's own count. Linux only."""
    return time.clock_gettime(~pid << 3 | 2)
