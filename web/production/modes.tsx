import type { ReactNode } from "react"
import type { ServedModes } from "../../src/server/contract.ts"
import { withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useAnswer } from "../data/queries.ts"
import { Modes } from "../ui/modes.tsx"
import { Loaded } from "../ui/states.tsx"
import { useRunsOf } from "./links.ts"
import { w } from "./words.ts"

export function ProductionModes({ from, to }: { from: number; to: number }): ReactNode {
  const filter = { service: useView().view.service, from, to }
  const runsOf = useRunsOf({ from, to })
  // Feedback that comes late changes the list, though no run is new.
  const query = useAnswer<ServedModes>(withQuery("api/modes", filter), { keep: true, live: () => true })
  return (
    <Loaded query={query}>
      {({ modes, runs, more }) => (
        <Modes
          modes={modes}
          runsOf={(mode) => ({ to: runsOf({ mode }) })}
          note={w.modesNote(runs) + (more > 0 ? w.space + w.moreModes(more) : "")}
        />
      )}
    </Loaded>
  )
}
