import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { type Browser, chromium } from "playwright-core"

export function launchChromium(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"))
  const executablePath = process.env.NOFLUKE_CHROMIUM ?? onPath.find((path) => existsSync(path))
  if (!executablePath)
    throw new Error("There is no `chromium` on PATH. Install it, or set NOFLUKE_CHROMIUM to its path.")
  return chromium.launch({
    executablePath,
    args: [
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-domain-reliability",
      "--disable-quic",
      "--no-pings",
      // With no proxy and no name that resolves, neither a page nor Chromium's own services can leave the machine.
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  })
}
