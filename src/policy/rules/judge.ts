import { message } from "../../messages/message.ts"
import { compileRubric, type RubricDefinition, rubricShape } from "../rubric/compile-rubric.ts"
import type { RuleKind } from "./kind.ts"

export const JUDGE: RuleKind<RubricDefinition> = {
  shape: rubricShape.describe("A yes/no question for a model, in place of `must` or `never`."),
  atEndByDefault: true,
  compile(written, { compiler, path, keyPath, at, otherwise }) {
    const rubric = compileRubric(compiler, keyPath, written)
    if ((rubric.about === "steps" || rubric.about === "plans") && at !== "end")
      compiler.mistake(path, message("mistake_rubric_finds_steps", { name: rubric.title }))
    if (otherwise) compiler.mistake(path, message("mistake_judge_not_enforced"))
    return { shown: rubric.title, rubric, layer: rubric.layer ?? (at === "call" ? "guard" : "reply") }
  },
}
