// Shows pushes. It caches nothing, so a new version of the site is never hidden behind an old one.
self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("push", (event) => {
  const { title, body, tag } = event.data.json();
  // A push that is delivered twice has the same tag, and so shows once.
  // An open page sets the app icon's count. With none open, the icon at least shows that something has come.
  self.clients.matchAll().then((pages) => pages.length || self.navigator.setAppBadge?.());
  event.waitUntil(self.registration.showNotification(title, { body, tag, icon: "/icon-192.png" }));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openHome());
});

async function openHome() {
  const windows = await self.clients.matchAll({ type: "window" });
  const atHome = windows.find((each) => new URL(each.url).pathname === "/");
  return atHome ? atHome.focus() : self.clients.openWindow("/");
}
