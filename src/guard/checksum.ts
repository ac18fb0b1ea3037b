import { hash } from "node:crypto"
import { canonicalJson } from "../base/json.ts"

/** One byte tells parallel calls of one tool apart, and is too little to give their arguments away. */
export const checksumOf = (args: unknown): string => hash("sha256", canonicalJson(args ?? {})).slice(0, 2)
