"""`python -m scripts.scaled COMMAND ...` runs a command with a PostgreSQL and a Redis of its own."""

import os
import subprocess
import sys

from tests.support import servers

with servers.postgresql() as database, servers.redis() as redis:
    environment = os.environ | {"COWORK_DATABASE_URL": database, "COWORK_REDIS_URL": redis}
    sys.exit(subprocess.run(sys.argv[1:], env=environment, check=False).returncode)  # noqa: S603
