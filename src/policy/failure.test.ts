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

test.each([
  "invalid character '<' looking for beginning of value",
  "missing field `status` at line 1 column 2",
  "invalid literal for int() with base 10: ''",
  "KeyError: 'id' is missing",
  "TypeError: unsupported operand type(s) for +: 'int' and 'NoneType'",
  "runtime error: invalid memory address or nil pointer dereference",
  "Maximum call stack size exceeded",
  "Max retries exceeded with url: /v1/refunds",
  "The client is closed",
  "ENOENT: no such file or directory, open 'receipts/R1.pdf'",
  "Something went wrong, you should try again",
  "Refund issued, but the email was rejected",
  "Payment succeeded; customer not found",
  "The card was charged. Invalid shipping address",
  "Rate limit hit while polling for the result",
  "Charge created but the receipt hit a rate limit",
  "HTTP 409: a request with this key is in progress",
  "2 of 3 transfers were declined",
  "Output validation error: 'id' is a required property",
  "已扣款，但通知失败：用户不存在",
  "退款成功，订单状态无效",
  "系统异常，渠道不可用",
])("%s only sounds like a refusal", (text) => expect(failureFromText(`Error: ${text}`).committed).toBe("unknown"))

test.each([
  "order not found",
  "amount must be positive",
  "1 validation error for refund: amount, field required",
  "insufficient funds",
  "Your card was declined",
  "a non-pending order cannot be cancelled",
  "payment method not found; nothing was charged",
  "the order has not been paid, so it is not refundable",
  "403 Forbidden",
  "订单不存在",
  "退款未成功：余额不足",
  "该订单不可退款",
])("%s is a plain refusal", (text) => expect(failureFromText(`Error: ${text}`).committed).toBe(false))
