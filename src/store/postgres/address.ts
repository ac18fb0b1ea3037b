import { InputError } from "../../base/input-error.ts"

const ADVICE = "Write postgres://USER:PASSWORD@HOST:5432/DATABASE, with / ? # and @ in a password percent-encoded."

/** The URL without its user, password and settings. One whose password may have spilled into the rest is refused. */
export function postgresName(location: string): string {
  // With a socket, the host is empty and a setting names it, which `URL` takes only where there is no user.
  const url = URL.parse(location.trim().replace(/^([^/]*\/\/)[^/?#]*@(?=\/)/, "$1"))
  const isWhole = url && /^[a-z]+:\/\//i.test(location.trim()) && !/[#]/.test(location)
  if (!isWhole || url.pathname.includes("@") || (url.pathname === "" && url.search.includes("@")))
    throw new InputError(`The store's URL cannot be read. ${ADVICE}`)
  return `postgres://${url.host}${url.pathname}`
}
