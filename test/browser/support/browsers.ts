import { existsSync } from "node:fs"
import { delimiter, join } from "node:path"
import { type Browser, chromium, firefox } from "playwright-core"

function programOf(name: string, variable: string): string {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name))
  const found = process.env[variable] ?? onPath.find((path) => existsSync(path))
  if (!found) throw new Error(`There is no \`${name}\` on PATH. Install it, or set ${variable} to its path.`)
  return found
}

/** Mozilla's own build, over WebDriver BiDi. Playwright 1.65 sends a command that Firefox 153 lacks, so 1.64 is pinned. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: programOf("firefox-esr", "NOFLUKE_FIREFOX"),
    firefoxUserPrefs: {
      "network.dns.disabled": true,
      "network.proxy.type": 0,
      "datareporting.healthreport.uploadEnabled": false,
      "datareporting.policy.dataSubmissionEnabled": false,
      "toolkit.telemetry.enabled": false,
    },
  })
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: programOf("chromium", "NOFLUKE_CHROMIUM"),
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
