import * as z from "zod"
import { policyShape } from "./definition.ts"

/** The JSON Schema that editors use to complete and check a policy. Draft 7 is the one that they all read. */
export function policyJsonSchema(): object {
  return { title: "nofluke policy", ...z.toJSONSchema(policyShape, { target: "draft-7", unrepresentable: "any" }) }
}
