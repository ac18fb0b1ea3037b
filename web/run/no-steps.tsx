import type { ReactNode } from "react"
import { shellWord } from "../../src/report/content/words.ts"
import type { ShownDocument } from "../../src/report/pages/documents.ts"
import { Empty } from "../ui/states.tsx"
import { w } from "./words.ts"

export function NoSteps({ run: { id, evaluation = "", gradeOnly } }: { run: ShownDocument }): ReactNode {
  if (!gradeOnly) return <Empty title={w.noSteps} />
  const command = `npx nofluke show ${shellWord(id)} --evaluation ${shellWord(evaluation)}`
  return <Empty title={w.gradeOnly} help={w.gradeOnlyHelp} commands={[command]} />
}
