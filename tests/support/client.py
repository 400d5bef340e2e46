"""The HTTP API, as people use it."""

import itertools
import os
from textwrap import dedent

import httpx

from tests.support.model import PRICES
from tests.support.waiting import eventually

PASSWORD = "a long enough password"
SITE_KEY = "sk-the-sites-own-key"
_numbers = itertools.count(1)


def unique(name):
    return f"{name}-{os.getpid()}-{next(_numbers)}"


class Person:
    """`get`, `post` and the like insist on success and return the JSON. `request` returns any response."""

    def __init__(self, site, email, password=PASSWORD):
        self.site, self.email, self.headers = site, email, {}
        self.token = self.post("/login", email=email, password=password)["token"]
        self.headers = {"Authorization": f"Bearer {self.token}"}
        self.id = self.get("/me")["id"]

    def request(self, method, path, /, headers=None, **options):
        return self.site.http.request(
            method, f"{self.site.url}/api/v1{path}", headers=self.headers | (headers or {}), **options
        )

    def _succeed(self, method, path, **options):
        __tracebackhide__ = True
        response = self.request(method, path, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path, /, **query):
        return self._succeed("GET", path, params=query)

    def post(self, path, /, **body):
        return self._succeed("POST", path, json=body)

    def patch(self, path, /, **body):
        return self._succeed("PATCH", path, json=body)

    def put(self, path, /, **body):
        return self._succeed("PUT", path, json=body)

    def delete(self, path):
        return self._succeed("DELETE", path)

    def all(self, path, /, **query):
        items, after = [], {}
        while True:
            page = self.get(path, **query, **after)
            items += page["items"]
            if not page["next"]:
                return items
            after = {"after": page["next"]}

    def share(self, item_id, levels):
        """Replace an item's list with `{to: level}`."""
        self.put(f"/permissions/{item_id}", grants=[{"to": to, "level": level} for to, level in levels.items()])

    def bring_into(self, project_id, colleague):
        """Invite a colleague to one's project, and have them agree."""
        for each in (self, colleague):
            each.put(f"/projects/{project_id}/members/{colleague.id}")

    def attach(self, content, name="notes.txt"):
        return self.upload("/attachments", content, name)["id"]

    def upload(self, path, content, name="file.csv", **fields):
        return self._succeed("POST", path, files={"file": (name, content)}, data=fields)


class Conversation:
    def __init__(self, person, conversation_id):
        self.person, self.id, self.path = person, conversation_id, f"/conversations/{conversation_id}"

    def send(self, text="Go on.", **more):
        return self.person.post(f"{self.path}/messages", text=text, **more)

    def start_now(self):
        self.person.post(f"{self.path}/start-now")

    def send_now(self, text="Go on.", **more):
        self.send(text, **more)
        self.start_now()

    def stop(self):
        self.person.post(f"{self.path}/stop")

    def answer(self, card, decision, **more):
        return self.person.post(f"/approvals/{card['id']}", decision=decision, **more)

    @property
    def status(self):
        return self.person.get(self.path)

    @property
    def sidebar(self):
        return self.person.get(f"{self.path}/sidebar")

    @property
    def subtasks(self):
        """Each one's status, by title."""
        return {each["title"]: each["status"] for each in self.sidebar["subtasks"]}

    @property
    def messages(self):
        return self.person.all(f"{self.path}/messages")

    @property
    def written(self):
        """The AI's messages, as (kind, text)."""
        return [(each["kind"], each["text"]) for each in self.messages if each["role"] == "assistant"]

    @property
    def cards(self):
        return [each["approval"] for each in self.messages if each["approval"]]


class Workflow:
    def __init__(self, person, yaml):
        self.person, self.id = person, person.post("/workflows", yaml=dedent(yaml))["id"]
        self.path = f"/workflows/{self.id}"

    def save(self, yaml):
        return self.person.patch(self.path, yaml=dedent(yaml), version=self.person.get(self.path)["version"])

    def run(self, by=None, /, **inputs):
        return WorkflowRun(by or self.person, (by or self.person).post(f"{self.path}/runs", inputs=inputs))


class WorkflowRun:
    def __init__(self, person, started):
        self.person, self.path = person, f"/workflow-runs/{started['id']}"
        self.conversation = Conversation(person, started["conversation_id"])

    def read(self):
        return self.person.get(self.path)

    def until(self, *statuses):
        return eventually(lambda: (run := self.read())["status"] in statuses and run)

    def ended(self):
        return self.until("done", "failed", "stopped")

    def card(self):
        return eventually(lambda: self.read()["approval"])

    @property
    def result(self):
        run = self.ended()
        assert run["status"] == "done", run["error"]
        return run["result"]


class Site:
    """A running Cowork, which a subclass starts. It has `url`, and `admin` once it has one."""

    def __init__(self):
        self.http = httpx.Client(trust_env=False, timeout=120, limits=httpx.Limits(keepalive_expiry=2))


class Team:
    """One test's own people, agents and model, on a site that tests share."""

    def __init__(self, site, model):
        self.site, self.model, self.admin = site, model, site.admin
        self.conversations = []
        self.default_model = self.add_model()
        self.me = self.person()

    def person(self, name="林怡君", **fields):
        email = f"{unique('person')}@example.com"
        self.admin.post("/users", email=email, name=name, password=PASSWORD, **fields)
        return Person(self.site, email)

    def add_model(self, name=None, **fields):
        """Return its name, which is also the `model` of its rounds unless `litellm_model` is given."""
        name = name or unique("model")
        usual = {"litellm_model": f"openai/{name}", "api_base": self.model.api_base, "api_key": SITE_KEY, **PRICES}
        return self.admin.post("/models", name=name, **usual | fields)["name"]

    def agent(self, owner=None, **fields):
        """Return its id. It is private and mine unless the arguments say otherwise."""
        return (owner or self.me).post("/agents", **{"name": "小幫手", "default_model": self.default_model, **fields})[
            "id"
        ]

    def conversation(self, text="Write the report.", agent=None, by=None, mode="task", **more):
        by = by or self.me
        started = by.post("/conversations", agent_id=agent or self.agent(by), mode=mode, text=text, **more)
        self.conversations.append(conversation := Conversation(by, started["id"]))
        return conversation

    def started(self, *arguments, **more):
        conversation = self.conversation(*arguments, **more)
        conversation.start_now()
        return conversation

    def planned(self, *calls, credits=0.01, **more):
        """A conversation whose first run has made these calls and ended."""
        conversation = self.started(text := f"{unique('Request')}.", **more)
        self.model.run(text).end(*calls, credits=credits)
        return conversation

    def stop_all(self):
        for conversation in self.conversations:
            conversation.person.request("POST", f"{conversation.path}/stop")
