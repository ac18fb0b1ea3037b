import { expect, test } from "vitest"
import { waitAfter } from "./backoff.ts"

test.each([
  [{ "retry-after": "2" }, 2000],
  [{ "retry-after": "2", "retry-after-ms": "1500" }, 1500],
  [{ "retry-after": "Tue, 01 Jan 2030 00:00:07 GMT" }, 7000],
  [{ "retry-after": "Mon, 31 Dec 2029 00:00:00 GMT" }, 0],
])("%j asks for %i ms", (headers, wait) => {
  expect(waitAfter(3, headers, Date.parse("2030-01-01T00:00:00Z"))).toBe(wait)
})

test.each([
  [1, {}, 500],
  [3, { "retry-after": "soon" }, 2000],
  [3, { "retry-after": "-1" }, 2000],
  [20, {}, 8000],
])("after %i failures and %j, the wait is up to %i ms", (failures, headers, longest) => {
  expect(waitAfter(failures, headers)).toSatisfy((wait) => wait >= 0.75 * longest && wait <= longest)
})
