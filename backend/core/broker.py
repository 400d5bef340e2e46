"""Celery carries nudges: a job's kind and id. The timekeeper sends again any that is lost."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from celery import Celery
from kombu.transport import memory

from backend.core.settings import settings

log = logging.getLogger(__name__)

# Sending to Redis blocks, so it is kept off the event loop.
_sender = ThreadPoolExecutor(1, "nudge")


class MemoryTransport(memory.Transport):
    """Celery's in-memory broker, woken by each message. Polling would cost both idle CPU and delay."""

    arrived = threading.Event()

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        self.arrived.clear()
        try:
            super().drain_events(connection, timeout=0)
        except TimeoutError:
            self.arrived.wait(timeout)
            raise


@cache
def celery() -> Celery:
    app = Celery("cowork")
    app.conf.update(
        broker_url=settings().redis_url or "memory://localhost/",
        broker_transport=None if settings().redis_url else f"{__name__}:MemoryTransport",
        broker_transport_options={"socket_connect_timeout": 2, "socket_timeout": 5},
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_default_queue="cowork",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_prefetch_multiplier=1,
    )
    app.set_default()  # without it, a worker in a thread receives tasks and never runs them
    return app


def task_name(kind: str) -> str:
    return f"cowork.{kind}"


def nudge(kind: str, subject_id: str) -> None:
    _sender.submit(_send, kind, subject_id)


def _send(kind: str, subject_id: str) -> None:
    try:
        celery().send_task(task_name(kind), (subject_id,))
        MemoryTransport.arrived.set()
    except Exception as error:
        log.warning("Could not reach the broker (%s); the job will be nudged again", type(error).__name__)
