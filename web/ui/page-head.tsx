import { ChevronLeft } from "lucide-react"
import { type ReactNode, useEffect } from "react"
import { Link } from "react-router"

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · nofluke`
  }, [title])
}

interface Props {
  title: string
  badge?: ReactNode
  facts?: ReactNode
  back?: { to: string; label: string }
  children?: ReactNode
}

export function PageHead({ title, badge, facts, back, children }: Props): ReactNode {
  useTitle(title)
  return (
    <div className="page-head">
      <div>
        {back && (
          <Link className="back" to={back.to}>
            <ChevronLeft aria-hidden />
            {back.label}
          </Link>
        )}
        <div className="inline">
          <h1 className="clip">{title}</h1>
          {badge}
        </div>
        {facts && <p className="muted">{facts}</p>}
      </div>
      <div className="inline">{children}</div>
    </div>
  )
}
