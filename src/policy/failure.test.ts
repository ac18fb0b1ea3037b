import { expect, test } from "vitest"
import { isTransientFailure } from "./failure.ts"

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
