import { gunzipSync } from "node:zlib"

const unpack = (base64) => JSON.parse(gunzipSync(Buffer.from(base64, "base64")).toString())

const decoded = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))

/** Where a report written by `--html` opens, and its answers by path. */
export function openReport(html) {
  const held = [...html.matchAll(/^<script type="application\/octet-stream" data-path="([^"]*)">([^<]*)<\/script>$/gm)]
  const answers = Object.fromEntries(held.map(([, path, packed]) => [decoded(path), unpack(packed)]))
  if (Object.keys(answers).length < held.length) throw new Error("The report holds a path twice.")
  return { start: decoded(/<meta name="nofluke-start" content="([^"]*)">/.exec(html)[1]), answers }
}
