"""Prometheus metrics. They are read from the database, so any one web process reports for the whole site."""

from collections.abc import Iterable, Sequence
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest
from sqlmodel import col, func, select

from backend.core import clock
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.jobs import Job
from backend.credits.tables import DailyUsage
from backend.operations.health import live_workers
from backend.task_mode.tables import Task


async def read_metrics(db: Database) -> bytes:
    registry, now = CollectorRegistry(), clock.now()
    ProcessCollector(registry=registry)

    def gauge(name: str, about: str, value: float | None) -> None:
        Gauge(f"cowork_{name}", about, registry=registry).set(value or 0)

    def labelled(
        kind: type[Gauge | Counter], name: str, about: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> None:
        metric = kind(f"cowork_{name}", about, labels, registry=registry)
        for *values, amount in rows:
            metric.labels(*values).inc(float(amount))

    ready = col(Job.due_at) <= now, col(Job.worker_id).is_(None)
    oldest = (await db.exec(select(func.min(Job.due_at)).where(*ready))).one()
    gauge("workers", "Workers whose lease is current.", await live_workers(db))
    gauge(
        "oldest_ready_job_seconds",
        "How long the oldest job has waited for a worker.",
        oldest and (now - oldest).total_seconds(),
    )
    jobs = select(Job.kind, func.count()).group_by(Job.kind)
    labelled(Gauge, "jobs_ready", "Jobs that wait for a worker.", ["kind"], await db.exec(jobs.where(*ready)))
    labelled(
        Gauge,
        "jobs_running",
        "Jobs that a worker holds.",
        ["kind"],
        await db.exec(jobs.where(col(Job.worker_id).is_not(None))),
    )

    tasks = select(
        func.count().filter(col(Task.working)),
        func.count(col(Task.waiting_since)),
        func.count(col(Task.paused)),
        func.sum(Task.open_cards),
    )
    working, waiting, paused, cards = (await db.exec(tasks)).one()
    labelled(
        Gauge,
        "tasks",
        "Task conversations.",
        ["state"],
        [("working", working), ("no_place", waiting), ("paused", paused)],
    )
    gauge("open_cards", "Cards in tasks that wait for an answer.", cards)

    sums = (
        func.sum(each)
        for each in (DailyUsage.rounds, DailyUsage.units, DailyUsage.input_tokens, DailyUsage.output_tokens)
    )
    usage = (
        await db.run(
            select(DailyUsage.purpose, DailyUsage.model)
            .add_columns(*sums)
            .group_by(DailyUsage.purpose, DailyUsage.model)
        )
    ).all()
    by = ["purpose", "model"]
    labelled(Counter, "rounds", "Model rounds.", by, [row[:3] for row in usage])
    labelled(Counter, "credits", "Credits spent.", by, [(*row[:2], to_credits(int(row[3]))) for row in usage])
    labelled(Counter, "input_tokens", "Tokens sent to models.", by, [(*row[:2], row[4]) for row in usage])
    labelled(Counter, "output_tokens", "Tokens written by models.", by, [(*row[:2], row[5]) for row in usage])
    return generate_latest(registry)
