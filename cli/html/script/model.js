// The data that page.c embeds, and its shape once unpacked. A figure that was not measured is null.

/**
 * @typedef {number | null} Figure
 * @typedef {{full: string, brief: string}} Name
 * @typedef {{calls: number, marginNs: Figure}} Estimate The calls that sampling passed over.
 * @typedef {{present: number, minNs: number, maxNs: number, meanNs: number, minRank: number,
 *   maxRank: number}} Spread
 * @typedef {{name: Name, kind: string, calls: number, totalNs: Figure, selfNs: Figure,
 *   weightNs: Figure, estimate: Estimate | null}} Timed The weight is the slowest rank's total.
 * @typedef {{key: string, title: string, unit: 'count' | 'ns' | 'bytes'}} Metric
 * @typedef {Timed & {device: string | null, histogram: number[], spread: Spread | null,
 *   metrics: Metric[], figures: Record<string, Figure>}} Row The figures go by the metrics' keys.
 *   In a histogram, buckets and their counts take turns.
 * @typedef {Timed & {children: TreeNode[], spanNs: number}} TreeNode The span is the total, or the
 *   children's if that is more, as it is under threads or a call that never ended.
 * @typedef {Row & {path: Name[], bytes: Figure}} MpiCall
 * @typedef {{after: Name, before: Name, calls: number, totalNs: number}} Gap
 */

/**
 * These are as in a profile's own file: see docs/profile.md.
 * @typedef {{program: string | null, command: string | null, label: string | null,
 *   start_time: string | null, host: string | null, job: string | null, pid: Figure, rank: Figure,
 *   world_size: Figure, status: string, wall_ns: number, summed_wall_ns?: Figure,
 *   cpu_ns: Figure, overhead_ns: Figure, threads: Figure, kernel_threads: Figure,
 *   openmp_threads: Figure, kernel_ns: Figure, mpi_ns: Figure,
 *   peak_bytes: Figure, peak_rank?: Figure, peak_rss_bytes: Figure, fence: string | null,
 *   clock: string | null, launch_times: boolean, partial: boolean, filtered_launches: Figure,
 *   environment: Record<string, string>, metadata: Record<string, string>}} Run
 * @typedef {{rank: number, host: string | null, status: string, wall_ns: number, kernel_ns: Figure,
 *   mpi_ns: Figure, in_flight: string[], peak_bytes: Figure, devices?: string}} Rank
 * @typedef {{space: string, label: string, path: string[], count: number, bytes: number,
 *   internal: boolean, function: string | null, file: string | null, line: Figure, ranks?: Figure,
 *   first_rank?: Figure}} Site
 * @typedef {{name: string, count: number, total_bytes: number, largest_bytes: Figure,
 *   live_bytes: number, peak_bytes: number, at_peak: Site[], ranks?: {max_rank: Figure}}} Space
 * @typedef {{time_ns: number, tracked_bytes: Figure, rss_bytes: Figure}} MemoryPoint
 * @typedef {{space: string, label: string, count: number, bytes: number}} Churn
 * @typedef {{from: string, to: string, source: string, destination: string, calls: number,
 *   bytes: number, total_ns: Figure}} Copy
 * @typedef {{code: string, count: number, message: string, ranks?: Figure,
 *   first_rank?: Figure}} Warning
 * @typedef {{run: Run, ranks: Rank[], spaces: Space[], live: Site[], memory_series: MemoryPoint[],
 *   churn: Churn[], copies: Copy[], warnings: Warning[]}} Profile
 */

/**
 * Packed rows are lists, in the order in which the functions below take them apart.
 * @typedef {[number, string, number, Figure, Figure, Figure, 0 | [number, Figure]]} PackedTimed
 * @typedef {[...PackedTimed, Figure, number[], number[], ...Figure[]]} PackedRow
 * @typedef {{rule: string, text: string}} Finding
 * @typedef {{version: string, caveats: Finding[], findings: Finding[], metrics: Metric[],
 *   kernels: PackedRow[], regions: PackedRow[], sections: PackedRow[], fences: PackedRow[],
 *   mpi: PackedRow[], mpi_places: [Figure, ...number[]][],
 *   tree: [...PackedTimed, number][], gaps: [Figure, Figure, number, number][],
 *   names: [string, string?][], functions: [string, string][], profile: Profile}} PackedPage
 * @typedef {ReturnType<typeof unpack>} Model
 */

/** @param {PackedRow | [...PackedTimed, number]} packed @param {Name[]} names @returns {Timed} */
function unpackTimed([name, kind, calls, totalNs, selfNs, weightNs, sampled], names) {
  const estimate = sampled ? { calls: sampled[0], marginNs: sampled[1] } : null;
  return { name: names[name], kind, calls, totalNs, selfNs, weightNs, estimate };
}

/** @param {PackedRow} packed @param {Name[]} names @param {Metric[]} metrics @returns {Row} */
function unpackRow(packed, names, metrics) {
  const [, , , , , , , device, histogram, spread, ...values] = packed;
  const [present, minNs, meanNs, maxNs, , minRank, maxRank] = spread;
  return Object.assign(unpackTimed(packed, names), {
    device: device === null ? null : names[device].full,
    histogram, metrics,
    spread: spread.length > 0 ? { present, minNs, meanNs, maxNs, minRank, maxRank } : null,
    figures: Object.fromEntries(metrics.map(({ key }, index) => [key, values[index]])),
  });
}

/** @param {string} text @returns {Name} */
export function plainName(text) {
  return { full: text, brief: text };
}

/**
 * Every node, parents first, starting with a root for the whole run.
 * @param {PackedPage['tree']} rows @param {Name[]} names @param {number} wallNs
 */
function unpackTree(rows, names, wallNs) {
  /** @type {TreeNode[]} */
  const nodes = [{
    name: plainName('Whole run'), kind: 'run', calls: 1, totalNs: wallNs, selfNs: null,
    weightNs: null, estimate: null, children: [], spanNs: 0,
  }];
  const path = [nodes[0]];
  for (const packed of rows) {
    const node = Object.assign(unpackTimed(packed, names), { children: [], spanNs: 0 });
    const depth = packed[7];
    path[depth - 1].children.push(node);
    path[depth] = node;
    nodes.push(node);
  }
  for (const node of [...nodes].reverse()) {
    node.spanNs = Math.max(node.totalNs ?? 0, sum(node.children, (child) => child.spanNs));
  }
  return nodes;
}

/** @param {PackedPage} page */
export function unpack(page) {
  const { profile } = page;
  const names = page.names.map(([full, brief]) => ({ full, brief: brief ?? full }));
  const unpackTable = (/** @type {PackedRow[]} */ rows) =>
    rows.map((row) => unpackRow(row, names, page.metrics));
  const summedWallNs = profile.run.summed_wall_ns ?? profile.run.wall_ns;
  return {
    ...profile,
    version: page.version,
    caveats: page.caveats,
    findings: page.findings,
    briefFunctions: new Map(page.functions),
    /** What every share is taken of. */
    summedWallNs,
    hasRanks: profile.ranks.length > 1,
    hasEstimates: page.kernels.some((row) => row[6] !== 0),
    kernels: unpackTable(page.kernels),
    regions: unpackTable(page.regions),
    sections: unpackTable(page.sections),
    fences: unpackTable(page.fences),
    hasMpi: profile.run.mpi_ns !== null && profile.ranks.every((rank) => rank.mpi_ns !== null),
    /** @type {MpiCall[]} */
    mpi: unpackTable(page.mpi).map((row, index) => {
      const [bytes, ...path] = page.mpi_places[index];
      return { ...row, bytes, path: path.map((name) => names[name]) };
    }),
    tree: unpackTree(page.tree, names, summedWallNs),
    /** @type {Gap[]} */
    gaps: page.gaps.map(([after, before, calls, totalNs]) => ({
      after: after === null ? plainName('(the start)') : names[after],
      before: before === null ? plainName('(the end)') : names[before],
      calls, totalNs,
    })),
  };
}

/** @template T @param {T[]} items @param {(item: T) => Figure} figureOf */
export function sum(items, figureOf) {
  return items.reduce((total, item) => total + (figureOf(item) ?? 0), 0);
}

/** @template T @param {T[]} items @param {(item: T) => Figure} figureOf */
export function greatest(items, figureOf) {
  return items.reduce((most, item) => Math.max(most, figureOf(item) ?? 0), 0);
}
