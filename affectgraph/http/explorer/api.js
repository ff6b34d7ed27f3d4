// Calls to the server, and the token that they carry.

import { place } from "./address.js";
import { t } from "./words.js";

/** `status` is 0 when the server did not answer at all. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const token = () => sessionStorage.getItem("token") ?? localStorage.getItem("token");

export function keepToken(value, lasting) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem("token");
  if (value) (lasting ? localStorage : sessionStorage).setItem("token", value);
}

export async function send(name, body, { type = "application/json", query = [] } = {}) {
  const { user } = place().given;
  const parameters = new URLSearchParams([...query, ...(user ? [["user", user]] : [])]);
  const headers = { "Content-Type": type, Authorization: `Bearer ${encodeURI(token())}` };
  const response = await fetch(`v1/${name}?${parameters}`, { method: "POST", headers, body }).catch(
    () => Promise.reject(new Refusal(0, t("The server does not answer."))),
  );
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Refusal(response.status, problem.detail);
}

export const call = async (name, body = {}) => (await send(name, JSON.stringify(body))).json();

export const isUp = () =>
  fetch("health", { signal: AbortSignal.timeout(5000) }).then(
    (response) => response.ok,
    () => false,
  );

/** What the token allows. `main.js` fills it before it draws a view. */
export const access = { user: null, bound: true, scopes: [] };

/** The names of the user's projects. `main.js` fills this too. */
export const projects = [];

export const may = (scope) => access.scopes.includes(scope);

export const whose = () => place().given.user ?? access.user;
