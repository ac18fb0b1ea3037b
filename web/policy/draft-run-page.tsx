import { useQuery } from "@tanstack/react-query"
import type { ReactNode } from "react"
import { Link, useParams } from "react-router"
import type { PolicySource, Preview } from "../../src/server/contract.ts"
import { paths, type RunName, withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { DraftGrade, useAnswer } from "../data/queries.ts"
import { request } from "../data/request.ts"
import { RunPage } from "../run/run-page.tsx"
import { Loaded, Notice } from "../ui/states.tsx"
import { useDraft } from "./draft.ts"
import { Mistakes } from "./preview-result.tsx"
import { w } from "./words.ts"

/** The run's own page, with the grade that the policy in the editor would give it. */
export function DraftRunPage(): ReactNode {
  const { view } = useView()
  const { evaluation, id = view.id ?? "" } = useParams()
  const query = useAnswer<PolicySource>(withQuery("api/policy", { evaluation }))
  return (
    <Loaded query={query}>
      {(policy) => <UnderDraft key={evaluation} name={{ id, evaluation }} policy={policy} />}
    </Loaded>
  )
}

function UnderDraft({ name, policy }: { name: RunName; policy: PolicySource }): ReactNode {
  const { view } = useView()
  const { id: run, evaluation } = name
  const source = evaluation ?? "production"
  const { text } = useDraft(source, policy)
  const query = useQuery({
    queryKey: ["preview of a run", evaluation, run, text],
    queryFn: ({ signal }) => request<Preview>("api/policy/trial", { body: { policy: text, evaluation, run }, signal }),
  })
  return (
    <>
      <Notice tone="info">
        <p className="inline under-draft">
          <b>{w.underDraft}</b>
          <Link to={withQuery("/policy", { source, list: view.list, rule: view.rule })}>{w.backToEditor}</Link>
          <Link to={paths.run(name)}>{w.storedGrade}</Link>
        </p>
      </Notice>
      <Loaded query={query}>
        {({ mistakes, grade }) =>
          mistakes ? (
            <Mistakes mistakes={mistakes} />
          ) : (
            <DraftGrade value={grade}>
              <RunPage />
            </DraftGrade>
          )
        }
      </Loaded>
    </>
  )
}
