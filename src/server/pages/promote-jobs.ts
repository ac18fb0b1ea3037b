import type { Promoted } from "../../learn/promote/promote.ts"

export interface PromotedCase extends Pick<Promoted, "id" | "added" | "description" | "notes" | "replaced"> {
  file: string
  /** The case as YAML. */
  text?: string
}
