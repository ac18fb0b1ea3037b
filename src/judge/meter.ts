import type { Usage } from "../run/run.ts"

/** What a request used: `nothing` when the endpoint refused it or was never reached, and `unknown` when it did not say. */
export type Used = Usage | "nothing" | "unknown"

/** Stands before each request, retries included. */
export interface Meter {
  /** Rejects to keep the request from being sent. Otherwise it gives what to call afterwards. */
  admit(model: string, mostTokens: { input: number; output?: number }): Promise<(used: Used) => Promise<void>>
}
