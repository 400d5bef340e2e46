"""What is done to the cluster's processes and servers, one fault after another."""

import random
import signal
import time
from collections import Counter
from contextlib import contextmanager, suppress

from tests.support.waiting import eventually

KINDS = ("kill_worker", "kill_web", "freeze_worker", "empty_redis", "restart_postgresql")


class Faults:
    """With `spare`, the first web process and the first worker are never killed, so that their memory can grow."""

    def __init__(self, cluster, model, *, seed, kinds=KINDS, spare=False):
        self.cluster, self.model, self.kinds, self.spare = cluster, model, kinds, spare
        self.chance, self.injected, self.kills = random.Random(f"{seed} faults"), Counter(), []
        self.resumed_after, self._coming = {}, []

    def inject_next(self):
        """Each kind has its turn before any has another."""
        self._coming = self._coming or self.chance.sample(self.kinds, len(self.kinds))
        getattr(self, kind := self._coming.pop())()
        self.injected[kind] += 1
        eventually(self.cluster.healthy, 60)
        time.sleep(self.chance.uniform(0, self.cluster.lease / 2))

    def kill_worker(self):
        victim = self.chance.choice(self.cluster.workers[self.spare :])
        victim.kill()
        self.kills.append(time.monotonic())
        victim.start()
        time.sleep(self.cluster.lease * 2)
        victim.wait_until_ready()

    def time_resumption(self, log):
        """Note, for each kill, the longest wait until a round that died with the worker was asked again."""
        latest = {}
        for again in log:
            lost, latest[again.step] = latest.get(again.step), again
            for kill in self.kills[-20:] if lost and not lost.failure else []:
                if lost.asked_at < kill < min(again.asked_at, lost.answered_at + 0.5):
                    self.resumed_after[kill] = max(self.resumed_after.get(kill, 0), again.asked_at - kill)

    def kill_web(self):
        victim = self.chance.choice(self.cluster.webs[self.spare :])
        victim.kill()
        victim.start()
        victim.wait_until_ready()

    def freeze_worker(self):
        """It wakes with replies in hand for jobs that the other worker has taken over."""
        victim = self.chance.choice(self.cluster.workers).process
        with self._rounds_in_flight():
            victim.send_signal(signal.SIGSTOP)
        try:
            time.sleep(self.cluster.lease * self.chance.uniform(1.1, 2))
        finally:
            victim.send_signal(signal.SIGCONT)

    @contextmanager
    def _rounds_in_flight(self):
        self.model.answering.clear()
        try:
            with suppress(AssertionError):
                wanted = self.chance.choice([0, 4, 8, 12])
                eventually(lambda: sum(not each.answered_at for each in self.model.exchanges()) >= wanted, 2)
            yield
        finally:
            self.model.answering.set()

    def empty_redis(self):
        self.cluster.redis.kill()
        time.sleep(self.chance.uniform(0, self.cluster.lease))
        self.cluster.redis.start()

    def restart_postgresql(self):
        self.cluster.postgresql.stop(self.chance.choice(["fast", "immediate"]))
        time.sleep(self.chance.uniform(0, self.cluster.lease * 1.2))
        self.cluster.postgresql.start()
