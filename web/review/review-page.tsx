import "./review.css"
import { useQuery } from "@tanstack/react-query"
import { UserRound } from "lucide-react"
import { type ReactNode, useState } from "react"
import { Link } from "react-router"
import type { Queue } from "../../src/server/contract.ts"
import { withQuery } from "../app/paths.ts"
import { settings } from "../app/settings.ts"
import { useView } from "../app/use-view.ts"
import { request } from "../data/request.ts"
import { Select } from "../ui/controls.tsx"
import { PageHead, useTitle } from "../ui/page-head.tsx"
import { evaluationOf, SourceSelect, type Sources, WithSources } from "../ui/source-select.tsx"
import { Empty, Loaded } from "../ui/states.tsx"
import { common } from "../ui/words.ts"
import { Agreement } from "./agreement.tsx"
import { Item } from "./item.tsx"
import { w } from "./words.ts"

export function ReviewPage(): ReactNode {
  const by = settings.reviewer.use()
  if (!by) return <Introduction />
  return (
    <WithSources where={({ questions }) => Boolean(questions)}>
      {(sources) => <Reviewing by={by} sources={sources} />}
    </WithSources>
  )
}

function Introduction(): ReactNode {
  useTitle(common.review)
  return (
    <form className="card narrow" action={(form) => settings.reviewer.set(String(form.get("name")).trim())}>
      <h1>{w.who}</h1>
      <p className="muted">{w.whoHelp}</p>
      <label className="field">
        {w.name}
        <input name="name" autoComplete="name" required maxLength={200} pattern=".*\S.*" />
      </label>
      <button type="submit" className="button primary">
        {w.start}
      </button>
    </form>
  )
}

function Reviewing({ by, sources }: { by: string; sources: Sources }): ReactNode {
  const { view, change, linkTo } = useView()
  const skip = Number(view.skip) || 0
  const path = withQuery("api/review", { evaluation: evaluationOf(sources.source), by, question: view.question, skip })
  // Asked again only when the person moves on, since an answered question leaves the queue.
  const [round, setRound] = useState(0)
  const query = useQuery<Queue>({
    queryKey: [path, round],
    queryFn: ({ signal }) => request(path, { signal }),
    placeholderData: (last) => last,
    staleTime: Infinity,
    gcTime: 0,
  })
  const { questions = [], labelled = 0, remaining = 0 } = query.data ?? {}
  const options = [["", common.all] as const, ...questions.map(({ id }) => [id, id] as const)]
  const leave = (): void => {
    change({ skip: undefined })
    settings.reviewer.set(undefined)
  }
  return (
    <>
      <PageHead title={common.review} facts={labelled + remaining > 0 && w.progress(labelled, remaining)}>
        <SourceSelect
          sources={sources}
          onChange={(source) => change({ source, question: undefined, skip: undefined })}
        />
        <Select
          label={common.question}
          value={view.question}
          options={options}
          onChange={(question) => change({ question, skip: undefined })}
        />
        <button type="button" className="quiet" title={w.rename} onClick={leave}>
          <UserRound aria-hidden />
          {by}
        </button>
      </PageHead>
      <Loaded query={query}>
        {({ items: [item], agreement }) => {
          if (item) {
            const moves = { next: () => setRound(round + 1), skip: () => change({ skip: String(skip + 1) }) }
            const key = JSON.stringify([item.evaluation, item.run, item.question])
            return (
              <Item
                key={key}
                item={item}
                by={by}
                agreement={agreement}
                isLeaving={query.isPlaceholderData}
                {...moves}
              />
            )
          }
          if (labelled + remaining === 0) {
            return (
              <Empty
                title={w.nothing}
                help={w.nothingHelp}
                commands={["nofluke grade runs.jsonl --goals goals.yaml"]}
              />
            )
          }
          return (
            <div className="with-side">
              <div className="card">
                {remaining > 0 ? (
                  <Empty title={w.onlySkipped}>
                    <Link className="button" to={linkTo({ skip: undefined })}>
                      {w.again}
                    </Link>
                  </Empty>
                ) : (
                  <Empty title={w.done} help={w.doneHelp} commands={["nofluke calibrate"]} />
                )}
              </div>
              <Agreement questions={agreement} />
            </div>
          )
        }}
      </Loaded>
    </>
  )
}
