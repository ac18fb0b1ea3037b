export { ToolError } from "../base/tool-error.ts"
export type { Policy } from "../policy/policy.ts"
export { loadPolicy } from "../sources/policy-file.ts"
export { createGuard } from "./create-guard.ts"
export { ReplyDenied } from "./reply-denied.ts"
export type {
  CallResult,
  Confirmation,
  Decision,
  Guard,
  GuardOptions,
  Operation,
  SavedSession,
  Session,
  Settlement,
} from "./types.ts"
