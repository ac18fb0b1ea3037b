export { ToolError } from "../base/errors.ts"
export { loadPolicy } from "../config/policy-file.ts"
export type { Policy } from "../policy/policy.ts"
export { createGuard } from "./create-guard.ts"
export { ReplyDenied } from "./guard-stream.ts"
export type {
  CallResult,
  Confirmation,
  Decision,
  Guard,
  GuardOptions,
  LimitShare,
  LimitStorage,
  Operation,
  Reservation,
  SavedSession,
  Session,
  Settlement,
} from "./types.ts"
