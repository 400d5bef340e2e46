// This browser's push subscription.
import { call } from "./api.js";

const supported = () => "serviceWorker" in navigator && "PushManager" in window;
const iPhoneTab = () => navigator.standalone === false; // only Safari on iOS has the property
const bytesOf = (base64) => Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (each) => each.charCodeAt(0));

async function pushManager() {
  await navigator.serviceWorker.register("/service-worker.js");
  return (await navigator.serviceWorker.ready).pushManager;
}

/** Each state is a key of the catalogue's `push` section. */
export async function pushState() {
  if (!isSecureContext) return "needs_https";
  if (!supported()) return iPhoneTab() ? "needs_install" : "unsupported";
  if (Notification.permission === "denied") return "denied";
  return (await (await pushManager()).getSubscription()) ? "on" : "off";
}

async function subscribe() {
  const [manager, key] = [await pushManager(), bytesOf((await call("GET", "/push-key")).key)];
  const old = await manager.getSubscription();
  if (old && String(new Uint8Array(old.options.applicationServerKey)) !== String(key)) await old.unsubscribe();
  const subscription = await manager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  await call("POST", "/push-subscriptions", subscription.toJSON());
}

/** Call it straight from a tap: iOS asks for permission only then. */
export async function turnPushOn() {
  if ((await Notification.requestPermission()) !== "granted") return;
  try {
    await subscribe();
  } catch (error) {
    await (await (await pushManager()).getSubscription())?.unsubscribe(); // or it would look as if it were on
    throw error;
  }
}

export async function turnPushOff() {
  const subscription = await (await pushManager()).getSubscription();
  await call("DELETE", "/push-subscriptions", { endpoint: subscription.endpoint });
  await subscription.unsubscribe();
}

/** The server forgets a subscription when its sign-in ends, so each visit tells it again. */
export async function renewPush() {
  try {
    if ((await pushState()) === "on") await subscribe();
  } catch (error) {
    console.warn("The push subscription was not renewed", error);
  }
}
