import { isIP } from "node:net"

/** A web page can reach a local port from its own origin, or by pointing a name of its own at this machine. */
export function foreignHeader(headers: Headers, names: readonly string[] | "any"): string | undefined {
  const own = URL.parse(`http://${headers.get("host") ?? ""}`)
  const name = own?.hostname.replace(/^\[|\]$/g, "") ?? ""
  if (
    names !== "any" &&
    name !== "localhost" &&
    !isIP(name) &&
    !names.some((allowed) => allowed.toLowerCase() === name)
  )
    return "the Host header is not one of this server's names. Add it with --allow-host."
  const origin = headers.get("origin")
  return origin === null || URL.parse(origin)?.host === own?.host ? undefined : "a page of another origin is refused."
}
