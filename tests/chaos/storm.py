"""A cluster under faults while people work, and the report on it."""

import statistics
import time
from collections import Counter
from contextlib import ExitStack

from tests.chaos.cluster import Cluster, errors_in
from tests.chaos.faults import KINDS, Faults
from tests.chaos.model import ChaosModel
from tests.chaos.office import Office, TaskMailbox

WARM_SECONDS = 300
REDIS_IS_AWAY = ("consumer: Cannot connect", "Couldn't ack")  # as Celery says it


class Storm:
    def __init__(self, folder, *, seed, lease=4, people=4, pace=0.3, kinds=KINDS, soak=False, unfenced=False):
        self.folder, self.seed, self.lease, self.people, self.pace = folder, seed, lease, people, pace
        self.kinds, self.soak, self.unfenced = kinds, soak, unfenced
        self.warm_memory, self.seconds = {}, 0

    def blow(self, until):
        """Inject faults until `until(self)`, and then let the open tasks end."""
        with ExitStack() as stack:
            self._set_up(stack)
            with self.office:
                began = time.monotonic()
                while not until(self):
                    self.faults.inject_next()
                    self.seconds = time.monotonic() - began
                    if self.seconds >= WARM_SECONDS and not self.warm_memory:
                        self.warm_memory = self._memory()
                self.last_memory = self._memory()
        return self

    def _set_up(self, stack):
        self.model = stack.enter_context(ChaosModel(self.seed, failing=0.08, longest_thought=0.5))
        mailbox = stack.enter_context(TaskMailbox())
        settings = {"smtp_url": mailbox.url, "mail_from": "cowork@example.com", "task_quiet_seconds": 0.1}
        self.cluster = stack.enter_context(Cluster(self.folder, lease=self.lease, unfenced=self.unfenced, **settings))
        self.faults = Faults(self.cluster, self.model, seed=self.seed, kinds=self.kinds, spare=self.soak)
        self.office = Office(
            self.cluster,
            self.model,
            mailbox,
            seed=self.seed,
            people=self.people,
            pace=self.pace,
            cooling=self.lease * 3,
            on_checked=self.faults.time_resumption,
        )

    def _memory(self):
        return {each.name: (each.process.pid, each.megabytes) for each in self.cluster.processes}

    @property
    def injected(self):
        return self.faults.injected + self.model.injected

    @property
    def violations(self):
        return self.office.violations + self.model.violations

    @property
    def logged_errors(self):
        errors = [error for each in self.cluster.processes for error in errors_in(each.log)]
        errors = [each for each in errors if not each["event"].startswith(REDIS_IS_AWAY)]
        return Counter(f"{each['logger']}: {each['event']} {each.get('error', '')}" for each in errors)

    @property
    def misses_a_target(self):
        grown = (
            self.last_memory[name][1] / warm
            for name, (pid, warm) in self.warm_memory.items()
            if pid == self.last_memory[name][0]
        )
        return max(self.faults.resumed_after.values(), default=0) > self.lease * 2 or max(grown, default=1) > 1.1

    def report(self):
        yield f"Seed {self.seed}, {self.seconds / 60:.1f} minutes, a lease of {self.lease:g} s"
        yield f"Work: {_listed(self.office.counts)}"
        yield f"Most at work at once: {_listed(self.office.peaks)}"
        yield f"Faults of processes and servers: {self.faults.injected.total()} ({_listed(self.faults.injected)})"
        yield f"Faults of the model: {self.model.injected.total()} ({_listed(self.model.injected)})"
        yield "Every Celery message was sent twice."
        if waits := list(self.faults.resumed_after.values()):
            yield (
                f"From a kill until its last lost round was asked again, in {len(waits)} kills: "
                f"median {statistics.median(waits):.1f} s, longest {max(waits):.1f} s, "
                f"{sum(each > self.lease * 2 for each in waits)} over the target of {self.lease * 2:g} s"
            )
        for name, (pid, warm) in self.warm_memory.items():
            last_pid, last = self.last_memory[name]
            change = f"{last / warm - 1:+.1%}" if pid == last_pid else "restarted in between"
            yield f"Memory of {name}: {warm:.0f} MB at minute 5, {last:.0f} MB at the end ({change})"
        yield f"Errors in the logs: {_listed(self.logged_errors) or 'none'}"
        yield f"Violations: {len(self.violations)}"
        yield from (f"  {each}" for each in self.violations[:30])


def _listed(counts):
    return ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in sorted(counts.items()))
