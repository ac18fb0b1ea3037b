import { RotateCw } from "lucide-react"
import type { ReactNode } from "react"
import { Navigate } from "react-router"
import { paths } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { queryClient, useEvaluation, useEvaluations } from "../data/queries.ts"
import { reportStart } from "../data/request.ts"
import { ProductionHead } from "../production/section.tsx"
import { Select } from "../ui/controls.tsx"
import { joined } from "../ui/format.ts"
import { PageHead } from "../ui/page-head.tsx"
import { evaluationOptions } from "../ui/source-select.tsx"
import { common } from "../ui/words.ts"
import { RunList } from "./run-list.tsx"

export function RunsPage(): ReactNode {
  const { view, linkTo, change } = useView()
  const evaluation = view.evaluation || undefined
  const listed = useEvaluations().data?.evaluations ?? []
  const shown = useEvaluation(evaluation).data
  // A report has no production.
  if (reportStart && evaluation === undefined)
    return listed[0] && <Navigate replace to={linkTo({ evaluation: listed[0].id })} />

  const older = shown && !listed.some(({ id }) => id === shown.id) ? [shown] : []
  const sources = [
    ...(reportStart ? [] : [["", common.production] as const]),
    ...evaluationOptions([...listed, ...older]),
  ]
  const source = sources.length > 1 && (
    <Select label={common.source} value={evaluation} options={sources} onChange={(id) => change({ evaluation: id })} />
  )
  const refresh = (): unknown => queryClient.invalidateQueries({ queryKey: ["runs"] })
  return (
    <>
      {evaluation === undefined ? (
        <ProductionHead>
          <div className="line run-source">
            {source}
            <button type="button" className="quiet" title={common.refresh} onClick={refresh}>
              <RotateCw aria-hidden />
            </button>
          </div>
        </ProductionHead>
      ) : (
        <PageHead
          title={common.allRuns}
          back={{ to: paths.evaluation(evaluation), label: shown ? joined(shown.name, shown.agent) : evaluation }}
        >
          <div className="line run-source">{source}</div>
        </PageHead>
      )}
      <RunList evaluation={evaluation} fills />
    </>
  )
}
