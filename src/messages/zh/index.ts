import type { Entries } from "../../base/message.ts"
import { EN } from "../en/index.ts"

export const ZH: Entries = {
  ...EN,
}
