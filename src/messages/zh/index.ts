import type { Entries } from "../../base/message.ts"
import { EN } from "../en/index.ts"
import { CHANGES } from "./changes.ts"
import { MISTAKES } from "./mistakes.ts"

export const ZH: Entries = {
  ...EN,
  ...CHANGES,
  ...MISTAKES,
}
