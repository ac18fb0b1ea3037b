import type { Context, MiddlewareHandler } from "hono"
import { SIZE_LIMIT } from "./protocol.ts"

/** Hono's own `bodyLimit` fails on a chunked body, unless its adapter may replace the global Request. */
export function limitBody(tooLarge: (c: Context) => Response | Promise<Response>): MiddlewareHandler {
  return async (c, next) => {
    const { url, method, headers, body } = c.req.raw
    if (Number(headers.get("content-length")) > SIZE_LIMIT.bytes) return tooLarge(c)
    const chunks: Uint8Array[] = []
    let size = 0
    for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
      size += chunk.length
      if (size > SIZE_LIMIT.bytes) return tooLarge(c)
      chunks.push(chunk)
    }
    c.req.raw = new Request(url, { method, headers: [...headers], body: Buffer.concat(chunks) })
    return next()
  }
}
