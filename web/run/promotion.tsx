import { type UseMutationResult, useMutation } from "@tanstack/react-query"
import { BookmarkPlus } from "lucide-react"
import { type ReactNode, useContext } from "react"
import { say } from "../../src/messages/language.ts"
import type { PromotedCase } from "../../src/server/contract.ts"
import { useAccess } from "../app/access.ts"
import type { RunName } from "../app/paths.ts"
import { w as app } from "../app/words.ts"
import { DraftGrade } from "../data/queries.ts"
import { request } from "../data/request.ts"
import { CopyButton } from "../ui/copy.tsx"
import { Fold, LongText } from "../ui/long-text.tsx"
import { Notice } from "../ui/states.tsx"
import { w } from "./words.ts"

export type Promotion = UseMutationResult<PromotedCase, Error, void>

export function usePromotion({ id, evaluation }: RunName): Promotion {
  return useMutation({ mutationFn: () => request<PromotedCase>("api/promote", { body: { run: id, evaluation } }) })
}

interface ButtonProps {
  promotion: Promotion
  disabled?: boolean
  children?: ReactNode
}

export function PromoteButton({ promotion, disabled, children }: ButtonProps): ReactNode {
  const { scope } = useAccess()
  // The case would be made from the stored grade, which is not the one on screen.
  if (useContext(DraftGrade)) return null
  if (scope === "read") return <span className="note">{app.promoteNeedsWrite}</span>
  return (
    <button
      type="button"
      className="button"
      disabled={disabled || promotion.isPending}
      onClick={() => promotion.mutate()}
    >
      <BookmarkPlus aria-hidden />
      {w.promote}
      {children}
    </button>
  )
}

export function PromotionResult({ promotion: { data, error } }: { promotion: Promotion }): ReactNode {
  if (error)
    return (
      <Notice tone="bad" alert>
        {error.message}
      </Notice>
    )
  if (!data) return null
  const { id, file, added, noteDetails: notes, freeText, text: yaml, unfinished } = data
  return (
    <Notice tone={unfinished ? "warn" : "good"} alert>
      <b>{(added ? w.promoted : w.known)(id, file)}</b>
      {notes.length > 0 && <LongText text={notes.map(say).join("\n")} />}
      {freeText && (
        <div className="stack tight">
          <span>{w.checkFreeText}</span>
          <LongText code text={freeText.join("\n")} />
        </div>
      )}
      {yaml && (
        <Fold summary={w.theCase}>
          {() => (
            <div className="stack tight">
              <LongText code text={yaml} />
              <div>
                <CopyButton text={yaml} />
              </div>
            </div>
          )}
        </Fold>
      )}
    </Notice>
  )
}
