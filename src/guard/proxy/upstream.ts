import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js"

/** One connection to the guarded server. `send` rejects with a `ToolError` where it knows what became of a request. */
export interface Upstream extends Transport {
  /** The server's session is over, for the reason given. */
  onlost?(reason: string): void
}
