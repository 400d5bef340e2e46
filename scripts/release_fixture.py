"""`python -m scripts.release_fixture` keeps a data folder that this version wrote, for every later one to open."""

import json
import tarfile
import tempfile
from importlib import metadata
from pathlib import Path

from tests.support.filling import fill, leave_a_run_in_flight, readable
from tests.support.model import ScriptedModel
from tests.support.served import Served

CENTURY = 100 * 365 * 86400  # so that its card still waits
MAIL = {"smtp_url": "smtp://127.0.0.1:1", "mail_from": "cowork@example.com"}

with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
    with Served(folder, approval_seconds=CENTURY, **MAIL) as site:
        email = fill(site, model)
        left = {"email": email, "run": leave_a_run_in_flight(site, model, email), "readable": readable(site, email)}
        Path(folder, "readable.json").write_text(json.dumps(left))
    with tarfile.open(f"tests/operations/releases/{metadata.version('cowork')}.tar.gz", "x:gz") as archive:
        for name in ("data", "readable.json"):
            archive.add(Path(folder, name), name)
