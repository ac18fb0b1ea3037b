import { gzipSync } from "node:zlib"
import { accepts } from "hono/accepts"
import { etag } from "hono/etag"
import { appFile, contentPolicy, pageStart } from "../../report/pages/app-files.ts"
import type { Api } from "../api.ts"

const SELF = "'self'"
const HEADERS = {
  "content-security-policy": `${contentPolicy({ script: SELF, style: SELF, connect: SELF })}; frame-ancestors 'none'`,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-cache",
}

/** Every address is relative and the view is in the fragment, so the app also works under a proxy's prefix. */
const PAGE = `${pageStart('<link rel="stylesheet" href="app.css">')}<script type="module" src="app.js"></script>\n`

export function fileRoutes({ app }: Api): void {
  const files = [
    ["/", "text/html", async () => PAGE],
    ["/app.js", "text/javascript", () => appFile("app.js")],
    ["/app.css", "text/css", () => appFile("app.css")],
  ] as const
  for (const [path, type, read] of files) {
    // Packing the script for each request would take a fifth of the time in which a page opens.
    let file: Promise<{ text: string; packed: Uint8Array<ArrayBuffer> }> | undefined
    app.get(path, etag(), async (request) => {
      file ??= read().then((text) => ({ text, packed: gzipSync(text) }))
      const { text, packed } = await file
      const headers = { ...HEADERS, "content-type": `${type}; charset=utf-8`, vary: "accept-encoding" }
      const encoding = accepts(request, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" })
      return encoding === "gzip"
        ? request.body(packed, 200, { ...headers, "content-encoding": encoding })
        : request.body(text, 200, headers)
    })
  }
}
