// What to do when the page has no token, or one that no longer works.

import { refresh } from "../address.js";
import { keepToken } from "../api.js";
import { h } from "../dom.js";
import { check, field, input } from "../forms.js";
import { card, command, heading } from "../parts.js";
import { t } from "../words.js";

export function signIn(wasRefused) {
  const submit = (event) => {
    event.preventDefault();
    const given = new FormData(event.target);
    keepToken(
      given
        .get("token")
        .trim()
        .replace(/^.*#token=|^Bearer /, ""),
      given.has("lasting"),
    );
    refresh();
  };
  return h(
    ".narrow",
    wasRefused
      ? heading(
          t("This token does not work"),
          t(
            "Check that you copied all of it. Or it has expired, was revoked, or ended with its command.",
          ),
        )
      : heading(t("Open your memory"), t("The memory is private, so this page needs a token.")),
    card(
      t("On your own machine"),
      h("p", t("Run this. It opens the page with a new token, and this tab carries on too.")),
      command("affectgraph ui"),
    ),
    card(
      t("On a server"),
      h("p", t("Run this there, or ask its operator, and paste what it prints.")),
      command("affectgraph token --user NAME"),
      h(
        "form.stack",
        { onsubmit: submit },
        field(t("Token"), input("token", "", { type: "password", required: true })),
        check(t("Keep it on this device"), "lasting"),
        h(".actions", h("button.button.primary", t("Open"))),
      ),
    ),
  );
}
