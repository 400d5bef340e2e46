"""A tab's socket without a browser, to send events that no page would."""

import json
import uuid

from websockets.sync.client import connect

from backend.accounts.sign_ins import COOKIE

ROOT = "reflex___state____state"
_NAMESPACE = "/_event"


class Tab:
    def __init__(self, site, cookie=None, token=None, origin=None, path="/login"):
        self.token, self.path = token or str(uuid.uuid4()), path
        address = f"ws://127.0.0.1:{site.port}/_event/?token={self.token}&EIO=4&transport=websocket"
        headers = {"Cookie": f"{COOKIE}={cookie}"} if cookie else {}
        self._opening = connect(address, additional_headers=headers, origin=origin or site.url, proxy=None)

    def __enter__(self):
        self.socket = self._opening.__enter__()
        self.socket.recv(10)
        self.socket.send(f"40{_NAMESPACE},")
        self.socket.recv(10)
        self.hydrated = self.send(f"{ROOT}.hydrate")
        return self

    def __exit__(self, *details):
        self._opening.__exit__(*details)

    def send(self, name, path=None, /, **payload):
        """Return, as text, all that the server sends in answer."""
        self._emit(name, payload, path or self.path)
        # Events are handled in order, and this one is always answered.
        self._emit(f"{ROOT}.set_is_hydrated", {"value": True}, "/login")
        self._emit(f"{ROOT}.set_is_hydrated", {"value": False}, "/login")
        frames, fenced = [], False
        while True:
            frames.append(frame := self.socket.recv(20))
            if frame == "2":
                self.socket.send("3")
            fenced |= '"is_hydrated_rx_state_":true' in frame.replace(" ", "")
            if fenced and '"is_hydrated_rx_state_":false' in frame.replace(" ", ""):
                return "\n".join(
                    json.dumps(json.loads(each.partition(",")[2]), ensure_ascii=False) for each in frames if "," in each
                )

    def _emit(self, name, payload, path):
        event = {"name": name, "payload": payload, "router_data": {"pathname": path, "asPath": path, "query": {}}}
        self.socket.send(f"42{_NAMESPACE},{json.dumps(['event', event])}")
