import { compress } from "hono/compress"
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
    app.get(path, compress(), etag(), async (request) =>
      request.body(await read(), 200, { ...HEADERS, "content-type": `${type}; charset=utf-8` }),
    )
  }
}
