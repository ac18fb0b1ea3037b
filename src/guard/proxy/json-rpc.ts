import type { JSONRPCErrorResponse, Result } from "@modelcontextprotocol/sdk/types.js"

/** A response without its envelope. */
export type Answer = { result: Result } | ErrorAnswer

type ErrorAnswer = Pick<JSONRPCErrorResponse, "error">

export function errorAnswer(code: number, message: string): ErrorAnswer {
  return { error: { code, message: `nofluke proxy: ${message}` } }
}

/** The SDK reports a message that it cannot read by the parser's own error, which may quote it at length. */
export function isUnreadable(error: Error): boolean {
  return error instanceof SyntaxError || "issues" in error
}
