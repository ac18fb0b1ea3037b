import { lazy, type ReactNode, Suspense } from "react"
import type { Tone } from "./verdict.tsx"

export interface Series {
  name: string
  /** One for each of `at`. A line has a gap where a value is absent. */
  values: (number | undefined)[]
  tone?: Tone
}

export interface ChartProps {
  label: string
  /** Bars are stacked. */
  kind: "lines" | "bars"
  at: number[]
  series: Series[]
  tick(at: number): string
  /** Names a point in full, where its tick does not. */
  title?(at: number): string
  format(value: number): string
  /** Writes the scale's round values, where that takes fewer digits. */
  scale?(value: number): string
  /** The top of the scale, such as 1 for rates. */
  top?: number
  /** A line across, such as a budget. */
  limit?: number
  /** Called on a click on a bar. */
  onPick?(at: number): void
}

/** Starting the chart library takes longer than drawing all the rest of a page, so it comes after. */
const Plot = lazy(() => import("./plot.tsx"))

const DASHES = ["", "6 4", "2 3", "10 3 2 3"]

export function lineStyle({ tone }: Series, index: number): { stroke: string; strokeDasharray?: string } {
  return {
    stroke: tone ? `var(--${tone}-bar)` : `var(--series-${index % DASHES.length})`,
    strokeDasharray: DASHES[index % DASHES.length],
  }
}

export function Chart(props: ChartProps): ReactNode {
  return (
    <div className="chart">
      <Suspense>
        <Plot {...props} />
      </Suspense>
    </div>
  )
}

export function LineLegend({ series }: Pick<ChartProps, "series">): ReactNode {
  return (
    <span className="legend">
      {series.map((one, index) => (
        <span key={one.name}>
          <svg width="18" height="4" aria-hidden>
            <path d="M0 2h18" strokeWidth="2" {...lineStyle(one, index)} />
          </svg>
          {one.name}
        </span>
      ))}
    </span>
  )
}
