import { expect, test } from "vitest"
import { readResult } from "./failed-result.ts"

/** The reading of a result, which is the same as data and as JSON text. */
function expectReading(result, reading) {
  for (const form of typeof result === "string" ? [result] : [result, JSON.stringify(result)])
    expect(readResult({ result: form, args: { order_id: "A1" } })).toBe(reading)
}

const mcp = (text, more = {}) => ({ content: [{ type: "text", text }], ...more })

test.each(
  [
    "Error: user not found",
    "ERROR 500",
    "Error executing tool verify: boom",
    "An error occurred while running the tool. Please try again.",
    "[Error] no access",
    "<tool_use_error>File is missing</tool_use_error>",
    "ValueError: bad id",
    "requests.exceptions.ConnectionError(MaxRetryError())",
    'Traceback (most recent call last):\n  File "a.py"',
    "Failed to fetch the order",
    "MCP error -32602: Invalid arguments",
    "Tool execution failed: boom",
    "HTTP 404",
    "503 Service Unavailable",
    "❌ Error: no",
    "User not found",
    "Permission denied",
    "错误：用户不存在",
    "查询失败，请稍后重试",
    "身份验证失败",
    "系统异常",
    "错误：无效的订单号",
    "查询订单A1失败：超时",
    "抱歉，未找到该订单",
    "系统繁忙，请稍后再试",
    "Error listing orders: timeout",
    "500 Internal Server Error",
    "get_order failed: timeout",
    "No order found with id A1",
    "{'status': 'error', 'message': 'boom'}",
    { code: 500, msg: "操作不成功", time: 123 },
    { Response: { Error: { Code: "AuthFailure" }, RequestId: "r1" } },
    { detail: [{ loc: ["id"], msg: "field required" }] },
    { success: 0 },
    "订单不存在",
    "未找到该用户",
    "{'error': 'not found'}",
    '{"error": "the list was cut he',
    '"Error: as a JSON text"',
    mcp("user unknown", { isError: true }),
    mcp("Error: as a success"),
    mcp("Error: as a list of parts").content,
    { error: "no such user" },
    { error: { code: 404, message: "gone" }, request_id: "r1" },
    { order_id: "A1", error: "no such order" },
    { errors: [{ message: "boom" }], data: null },
    { ok: false },
    { success: false, message: "no", a: 1, b: 2, c: 3 },
    { error: "no such user", verified: false, customer: null, score: 0 },
    { status: "error", message: "boom" },
    { status: "failed", reason: "boom" },
    { statusCode: 500, body: "boom" },
    { detail: "Not Found" },
    { code: 500, msg: "系统繁忙", data: null },
    { errcode: 40001, errmsg: "invalid credential" },
    { code: "E1001", message: "用户不存在" },
    { 状态: "失败", 原因: "余额不足" },
  ].map((one) => [one]),
)("%j is a failure", (result) => expectReading(result, "failed"))

test.each(
  [
    "",
    "ok",
    "sara_doe_496",
    "Errors: 0, warnings: 2",
    "Error count: 0",
    "Error handling in Python uses try and except.",
    "Error-free run",
    "Exceptional service, five stars",
    "Failed: 0, passed: 12",
    "The build finished with no error",
    "order_id: A1\nnote: the parcel was not found at first",
    "Order A1: delivered, parcel not found at first",
    "timeout: 30\nretries: 3",
    "异常订单共 3 笔",
    "错误码说明见附录",
    "检查完成，无异常",
    "未发现异常",
    "失败：0，成功：12",
    mcp('{"verified":true}', { isError: false }),
    { error: null, data: { id: 1 } },
    { error: "", ok: true },
    { errors: [] },
    { ok: true, error: "a warning" },
    { payment_id: "P1", status: "failed" },
    { job: "j1", name: "build", started: "09:00", status: "error", error: "out of memory" },
    { code: 0, msg: "ok" },
    { code: 200, message: "done" },
    { code: 1, msg: "操作成功" },
    { code: 10000, msg: "Success" },
    { code: 20000, message: "", data: { id: 1 } },
    { code: "SAVE10", message: "10% off" },
    { verified: false },
    { code: 1, msg: "操作完成" },
    { error_code: 0, error_msg: "操作成功", data: { id: 1 } },
    { error: { code: 0, message: "" }, data: { id: 1 } },
    "error: ~\nid: A1",
    "Timeout Chair, order A1",
    "该订单不存在逾期记录",
    null,
    0,
  ].map((one) => [one]),
)("%j is no failure", (result) => expectReading(result, undefined))

test.each(
  [
    "Invalid records deleted: 42",
    "ERROR 2025-01-01 db timeout\nINFO ok",
    "物流异常，订单A1可退款",
    { order_id: "A1", status: "error" },
    { refund_id: "R1", error: "email address invalid" },
    { code: 1, msg: "退款已受理，超过3天未到账请联系客服" },
    { data: { id: 1 }, errors: [{ message: "a field is deprecated" }] },
    [{ error: "one row of a log" }],
  ].map((one) => [one]),
)("%j may be either", (result) => expectReading(result, "unsure"))

test.each([`{'code': 500, 'msg': "can't connect"}`, "{'code': 500, 'data': null}"])(
  "the failure in %s is read, as Python prints it",
  (result) => expect(readResult({ result })).toBe("failed"),
)

test.each([
  ["order_id: A1\nsuccess: false", "failed"],
  ["order_id: A1\nerror: not found", "failed"],
  ["单号: A1\n成功: false", "failed"],
  ["order_id: A1\nerror: null", undefined],
  ["order_id: A1\nstatus: failed\ntotal: 5", undefined],
])("the YAML %j is read as the same record in JSON is", (result, reading) =>
  expect(readResult({ result, args: { order_id: "A1", 单号: "A1" } })).toBe(reading),
)
