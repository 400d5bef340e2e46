import os
import subprocess
import sys

from redis import Redis

from tests.support import servers

ECHO = """
import asyncio, sys
from backend.core import events

def hear(event):
    print(getattr(event, "person_id", event.type), flush=True)

async def main():
    with events.listening(hear):
        async with events.connected():
            while line := await asyncio.to_thread(sys.stdin.readline):
                events.publish(events.AccountChanged(line.strip()))

asyncio.run(asyncio.wait_for(main(), 30))
"""


def test_events_cross_between_processes_once_and_a_lost_connection_is_announced(tmp_path):
    def start():
        command, pipe = [sys.executable, "-c", ECHO], subprocess.PIPE
        environment = os.environ | {"COWORK_REDIS_URL": url}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=pipe, stdout=pipe, text=True, bufsize=1)

    def heard():
        return [each.stdout.readline().strip() for each in (first, second)]

    with servers.redis() as url, start() as first, start() as second, Redis.from_url(url) as redis:
        assert heard() == ["missed"] * 2
        first.stdin.write("one\n")
        assert heard() == ["one"] * 2
        redis.client_kill_filter(_type="pubsub")
        assert heard() == ["missed"] * 2
        second.stdin.write("two\n")
        assert heard() == ["two"] * 2
