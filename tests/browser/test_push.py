import base64
import json
import os

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import expect

from tests.support.browser import button
from tests.support.http_server import HttpServer
from tests.support.model import write
from tests.support.waiting import eventually

# The browser's own push service is far away, so the subscription that it would hand out is scripted.
PUSH_SERVICE = """
const subscription = (key) => ({
  ...SUBSCRIPTION,
  options: { applicationServerKey: new Uint8Array(key).buffer },
  toJSON: () => SUBSCRIPTION,
  unsubscribe: async () => sessionStorage.removeItem("site"),
});
PushManager.prototype.getSubscription = async () =>
  sessionStorage.site ? subscription(JSON.parse(sessionStorage.site)) : null;
PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
  sessionStorage.site = JSON.stringify([...applicationServerKey]);
  return subscription(applicationServerKey);
};
"""
# Chromium can lose a notification if they are listed while it is being shown, so the test waits for that to end.
WATCH = """() => {
  const show = self.registration.showNotification.bind(self.registration);
  self.registration.showNotification = (...given) => show(...given).then(() => (self.shown = true));
}"""
SHOWN = """navigator.serviceWorker.ready.then((worker) => worker.getNotifications())
    .then((all) => all.map((each) => [each.title, each.body]))"""
# Only a real click may open a window, so the address is caught instead.
CLICK = """self.registration.getNotifications().then(([notification]) => new Promise((resolve) => {
  self.clients.openWindow = resolve;
  const click = new NotificationEvent("notificationclick", { notification });
  self.dispatchEvent(Object.assign(click, { waitUntil: () => {} }));
}))"""


def encoded(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


def test_a_message_is_pushed_encrypted_and_the_service_worker_shows_it(watch, site, team, model, screen):
    key, secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
    keys = {
        "p256dh": encoded(key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)),
        "auth": encoded(secret),
    }
    with HttpServer() as service:
        page = watch(team.started())
        page.context.grant_permissions(["notifications"])
        page.add_init_script(
            PUSH_SERVICE.replace("SUBSCRIPTION", f"({json.dumps({'endpoint': f'{service.url}/push', 'keys': keys})})")
        )
        page.reload()
        with page.expect_response("**/push-subscriptions"):
            button(page, "打開通知").click()
        expect(button(page, "打開通知")).to_have_count(0)
        model.run().end(write("need_user", "要用哪一年的數字？"))
        [push] = eventually(lambda: service.received)

        payload = http_ece.decrypt(push.body, private_key=key, auth_secret=secret, version="aes128gcm").decode()
        devtools, registrations = page.context.new_cdp_session(page), []
        devtools.on(
            "ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"])
        )
        devtools.send("ServiceWorker.enable")
        eventually(lambda: page.evaluate("true") and registrations)
        worker = page.context.service_workers[0]
        worker.evaluate(WATCH)
        devtools.send(
            "ServiceWorker.deliverPushMessage",
            {"origin": site.url, "registrationId": registrations[0]["registrationId"], "data": payload},
        )
        eventually(lambda: worker.evaluate("self.shown"))
        assert eventually(lambda: page.evaluate(SHOWN)) == [["AI 助理", "要用哪一年的數字？"]]
        assert worker.evaluate(CLICK) == "/"

        page.goto("/account")
        button(page, "關閉通知").click()
        expect(button(page, "打開通知")).to_be_visible()
        button(page, "傳一則測試通知").click()
        expect(page.get_by_text("還沒有任何裝置打開通知。")).to_be_visible()


def test_an_iphone_is_told_to_add_the_site_to_its_home_screen(visit, site, me):
    page = visit(site, "/account", me)
    page.add_init_script("delete window.PushManager; navigator.standalone = false;")
    page.reload()
    expect(page.get_by_text("加入主畫面")).to_be_visible()


def test_the_site_can_be_installed(visit, site):
    page = visit(site, "/login")
    manifest = page.context.new_cdp_session(page).send("Page.getAppManifest")
    icons = json.loads(manifest["data"])["icons"]
    assert manifest["errors"] == []
    assert [page.request.get(icon["src"]).headers["content-type"] for icon in icons] == ["image/png"] * 2
