// The few things that go by HTTP and not by the socket: those that set the cookie, uploads, saving a page, and previews.
import { language, t } from "./texts.js";

/** Resolves to the answer's JSON, or rejects with an error whose message can be shown. */
export function call(method, path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `/api/v1${path}`);
    request.responseType = "json";
    request.setRequestHeader("Accept-Language", language);
    request.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    request.onerror = () => reject(new Error(t("common.not_sent")));
    request.onload = () => {
      const { detail = t("common.not_sent"), code } = request.response ?? {};
      if (request.status < 300) resolve(request.response);
      else reject(Object.assign(new Error(detail), { code }));
    };
    if (body instanceof FormData || body === undefined) return request.send(body);
    request.setRequestHeader("Content-Type", "application/json");
    request.send(JSON.stringify(body));
  });
}

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
