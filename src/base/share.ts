/** From 0.1 or "10%". */
export function parseShare(written: number | string): number {
  return typeof written === "number" ? written : Number.parseFloat(written) / 100
}
