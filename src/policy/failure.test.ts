import { expect, test } from "vitest"
import { failureFromText, isTransientFailure } from "./failure.ts"

test.each([
  "Error: 500 exceeds your limit",
  "Error: code 512 is not a valid area",
  "Error: invalid timeout value",
  "Error: unknown parameter timeout",
  "Error: session timed out, log in again",
  "Error: interest rate limit exceeded",
])("%s is a refusal, and no fault of the environment", (text) => expect(isTransientFailure(text)).toBe(false))

test.each(["Error: 500", "Error: ReadTimeout", "rate limit exceeded", "网络异常，请稍后重试"])(
  "%s is a fault",
  (text) => expect(isTransientFailure(text)).toBe(true),
)

test.each([
  ["Error: Server disconnected without sending a response.", "unknown"],
  ["Error: ('Connection aborted.', RemoteDisconnected('Remote end closed connection without response'))", "unknown"],
  ["Error: [Errno 32] Broken pipe", "unknown"],
  ["Error: fetch failed for order 429", "unknown"],
  ["Error: Bad Gateway from the rate limiter", "unknown"],
  ["Error: 429", false],
  ["Request failed with status code 429", false],
  ["Error: the account is closed", false],
])("after %s, `committed` is %s", (text, committed) => expect(failureFromText(text).committed).toBe(committed))
