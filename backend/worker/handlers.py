"""What each kind of job does. A handler ends its job in the transaction that stores the outcome."""

from collections.abc import Awaitable, Callable

from backend.chat_mode.replies import reply
from backend.connectors.reset_mail import mail_reset_link
from backend.conversations.attachments import drop_if_unused
from backend.conversations.titles import write_title
from backend.core.database import Transaction
from backend.core.jobs import JobKind, Lease, Rest
from backend.modes.purge import purge
from backend.personal.erasure import erase_account
from backend.push.outbox import deliver
from backend.schedules.firing import fire, watch
from backend.tables import storage
from backend.task_mode.coordinator import coordinate, open_run_at_once
from backend.task_mode.events import look
from backend.task_mode.subtasks import do_subtask, open_subtask_at_once

HANDLERS: dict[JobKind, Callable[[Lease], Awaitable[None]]] = {
    JobKind.RUN: coordinate,
    JobKind.SUBTASK: do_subtask,
    JobKind.LOOK: look,
    JobKind.REPLY: reply,
    JobKind.FIRE: fire,
    JobKind.WATCH_FIRING: watch,
    JobKind.TITLE: write_title,
    JobKind.PUSH: deliver,
    JobKind.RESET_MAIL: mail_reset_link,
    JobKind.PURGE: purge,
    JobKind.ERASE_ACCOUNT: erase_account,
    JobKind.DROP_ATTACHMENT: drop_if_unused,
    JobKind.DROP_SHEET: storage.drop_if_unused,
}

# These may open a job in the commit that makes it, which saves it a transaction. With None it goes to its handler.
# Each changes nothing until it has read all that it needs.
OPENERS: dict[JobKind, Callable[[Transaction, Lease], Awaitable[Rest | None]]] = {
    JobKind.RUN: open_run_at_once,
    JobKind.SUBTASK: open_subtask_at_once,
}
