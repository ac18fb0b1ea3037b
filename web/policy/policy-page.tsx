import "./policy.css"
import { Redo2, Undo2 } from "lucide-react"
import { type ReactNode, useState } from "react"
import type { PolicySource } from "../../src/server/contract.ts"
import { withQuery } from "../app/paths.ts"
import { useView } from "../app/use-view.ts"
import { useAnswer } from "../data/queries.ts"
import { Card } from "../ui/card.tsx"
import { usePause } from "../ui/controls.tsx"
import { CopyButton, DownloadButton } from "../ui/copy.tsx"
import { PageHead } from "../ui/page-head.tsx"
import { evaluationOf, SourceSelect, type Sources, WithSources } from "../ui/source-select.tsx"
import { Failed, Loaded, Loading, Notice } from "../ui/states.tsx"
import { common } from "../ui/words.ts"
import { useDraft } from "./draft.ts"
import { PreviewResult } from "./preview-result.tsx"
import { usePreview } from "./use-preview.ts"
import { w } from "./words.ts"

/** A key, with what leads up to it, or a line that is a comment. */
const TINTED = /^(\s*(?:- )?)([\p{L}\p{N}_.-]+(?=:(?: |$))|#.*)(.*)$/u

interface Props {
  text: string
  /** The numbers of the lines with a mistake. */
  faulty: ReadonlySet<number | undefined>
  onChange(text: string): void
}

/** A plain text area, so that undo, input methods and screen readers all work. What shows is drawn behind it. */
function Editor({ text, faulty, onChange }: Props): ReactNode {
  const lines = text.split(/\r?\n/).map((line, index) => {
    const [, lead = line, name = "", rest] = TINTED.exec(line) ?? []
    const number = index + 1
    return (
      <div key={number} className={faulty.has(number) ? "bad" : undefined}>
        {lead}
        <span className={name.startsWith("#") ? "muted" : "key"}>{name}</span>
        {rest}
      </div>
    )
  })
  return (
    <div className="editor code">
      <div>
        <div aria-hidden>{lines}</div>
        <textarea
          aria-label={w.editor}
          spellCheck={false}
          autoCapitalize="off"
          autoComplete="off"
          autoCorrect="off"
          value={text}
          onChange={(event) => onChange(event.target.value)}
        />
      </div>
    </div>
  )
}

export function PolicyPage(): ReactNode {
  return <WithSources where={({ gate }) => gate !== undefined}>{(sources) => <Source sources={sources} />}</WithSources>
}

function Source({ sources }: { sources: Sources }): ReactNode {
  const { change } = useView()
  const { source } = sources
  const query = useAnswer<PolicySource>(withQuery("api/policy", { evaluation: evaluationOf(source) }))
  return (
    <>
      <PageHead title={common.policy} facts={w.facts}>
        <SourceSelect sources={sources} onChange={(source) => change({ source, rule: undefined })} />
      </PageHead>
      <Loaded query={query}>{(policy) => <Workbench key={source} source={source} policy={policy} />}</Loaded>
    </>
  )
}

function Workbench({ source, policy }: { source: string; policy: PolicySource }): ReactNode {
  const { file, lacking, masked } = policy
  const { text, edit, isEdited, isBehind, undo, redo } = useDraft(source, policy)
  const [tried, setTried] = useState(text)
  usePause(text, setTried)
  const previewing = usePreview(tried, evaluationOf(source))
  const { preview, error } = previewing
  const actions = (
    <div className="inline">
      {(undo ?? redo) && (
        <button type="button" className="quiet" onClick={undo ?? redo}>
          {undo ? <Undo2 aria-hidden /> : <Redo2 aria-hidden />}
          {undo ? w.reset : w.restore}
        </button>
      )}
      <CopyButton text={text} />
      <DownloadButton text={text} name={(lacking ? undefined : file?.split(/[/\\]/).at(-1)) ?? "policy.yaml"} />
    </div>
  )
  const title = (
    <>
      {file ?? w.draft} {isEdited && <span className="tag info">{w.edited}</span>}
    </>
  )
  return (
    <div className="workbench fills">
      <Card title={title} aside={actions}>
        {lacking && lacking !== "none" && <Notice tone="info">{w[lacking]}</Notice>}
        {masked && <Notice tone="info">{w.masked}</Notice>}
        {isBehind && <Notice tone="warn">{w.behind}</Notice>}
        <Editor text={text} faulty={new Set(preview?.mistakes?.map(({ line }) => line))} onChange={edit} />
      </Card>
      <div className="stack" aria-busy={previewing.isBusy || text !== tried}>
        <Failed {...previewing} />
        {preview ? (
          <PreviewResult preview={preview} evaluation={evaluationOf(source)} tryAll={previewing.tryAll} />
        ) : (
          !error && <Loading />
        )}
      </div>
    </div>
  )
}
