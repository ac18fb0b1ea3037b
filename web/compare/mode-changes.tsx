import type { ReactNode } from "react"
import { Link } from "react-router"
import { say } from "../../src/messages/language.ts"
import type { ModeChange } from "../../src/server/contract.ts"
import { paths } from "../app/paths.ts"
import { Card } from "../ui/card.tsx"
import { count, percent } from "../ui/format.ts"
import { Table } from "../ui/table.tsx"
import { Badge, type Tone } from "../ui/verdict.tsx"
import type { ComparedIds } from "./pair-list.tsx"
import { modeChanges, w } from "./words.ts"

const TONES: Record<ModeChange["change"], Tone> = { new: "bad", grew: "warn", gone: "good" }

const figure = ({ runs, share }: ModeChange["before"]): string => `${count(runs)} (${percent(share)})`

export function ModeChanges({ modes, baseline, candidate }: ComparedIds & { modes: ModeChange[] }): ReactNode {
  if (modes.length === 0) return null
  const rows = modes.map(({ id, messageDetails, change, before, after, run }) => ({
    key: id,
    cells: [
      <Link
        key="name"
        className="link"
        to={paths.run({ id: run, evaluation: change === "gone" ? baseline : candidate })}
      >
        {say(messageDetails)}
      </Link>,
      <Badge key="change" tone={TONES[change]}>
        {modeChanges[change]}
      </Badge>,
      figure(before),
      figure(after),
    ],
  }))
  return (
    <Card title={w.modes} note={w.modesNote}>
      <Table label={w.modes} texts={[w.mode, w.change]} numbers={[w.baseline, w.candidate]} rows={rows} />
    </Card>
  )
}
