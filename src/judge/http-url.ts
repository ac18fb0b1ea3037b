import { InputError } from "../base/input-error.ts"

/** `what` names the setting. The text is never quoted, since it may hold a secret. */
export function parseHttpUrl(text: string, what: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new InputError(`${what} must be a URL that starts with http:// or https://.`)
  }
  if (url.username || url.password) {
    throw new InputError(`${what} holds a user name or a password, which would not be sent. Take it out of the URL.`)
  }
  return url
}
