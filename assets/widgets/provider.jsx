// The button that goes to the site's OpenID Connect provider, if it has one, and what went wrong on the way back.
import { KeyRound } from "lucide-react";
import { useEffect, useState } from "react";
import { call } from "./api.js";
import { Problem, whereNext } from "./form.jsx";
import { language, t } from "./texts.js";

/** With `connect`, the person is signed in already. */
export function ProviderButton({ connect }) {
  const query = new URLSearchParams(location.search);
  const [name, setName] = useState(null);
  const [error, setError] = useState(() => query.has("problem") && t(`refusal.${/^(oidc_\w+|link_invalid)$/.exec(query.get("problem"))?.[0] ?? "oidc_failed"}`));
  useEffect(() => {
    call("GET", "/oidc").then((provider) => setName(provider.name), Boolean);
  }, []);
  const leave = () =>
    call("POST", "/oidc", { goto: connect ? location.pathname : whereNext("/"), language, token: query.get("token") ?? "", connect }).then(
      ({ url }) => location.assign(url),
      (refusal) => setError(refusal.message),
    );
  return (
    name && (
      <>
        <button type="button" className="button" onClick={leave}>
          <KeyRound /> {t(connect ? "account.connect" : "login.with_provider", { name })}
        </button>
        <Problem text={error} />
      </>
    )
  );
}
