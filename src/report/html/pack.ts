import { gzipSync } from "node:zlib"

/** What the server would answer at a path. */
export interface Answer {
  path: string
  packed: string
}

/** In base64, no recorded text can be taken for markup. */
export function pack(value: unknown): string {
  return gzipSync(JSON.stringify(value)).toString("base64")
}
