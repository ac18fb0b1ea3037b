/** Every project has these tables, and only those of the default one are used. */
export interface TeamSchema {
  /** All but the default one. */
  projects: { name: string; created_at: number }
  tokens: {
    id: string
    /** SHA-256. A token is random, so a slow hash would add nothing. */
    hash: string
    /** JSON: the Token. */
    record: string
    created_at: number
    revoked_at: number | null
  }
  settings: { name: string; value: string }
  /** The processes that use the queue. */
  members: { id: string; record: string; expires_at: number }
  /** The trials that workers have yet to run, or whose results have yet to be collected. */
  trials: {
    id: string
    /** The member that waits for it. */
    owner: string
    /** JSON. */
    given: string
    /** The member that may finish it. */
    holder: string | null
    starts: number
    encoding: string | null
    body: Uint8Array | null
  }
}
