// The tables of kernels, regions, sections and fences.
import { card, chooser, facts, fill, html, section, shareBar } from './dom.js';
import {
  blankIfNone, formatBytes, formatCount, formatNs, formatShare, marked,
} from './format.js';
import { largeHistogram, smallHistogram } from './histogram.js';
import { hotLinesTable } from './hotspots.js';
import { searchedName } from './model.js';
import { sourceElement } from './source.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { Figure, Model, Row, Timed } from './model.js' */
/** @import { Column } from './table.js' */

/** In a row's details, any other metric follows these under its own title. */
const METRIC_LABELS = new Map([
  ['mean_ns', 'Mean'], ['stddev_ns', 'Std. deviation'], ['min_ns', 'Shortest'],
  ['p50_ns', 'Median'], ['p99_ns', '99th percentile'], ['max_ns', 'Longest'],
  ['busy_ns', 'Busy, all threads'], ['device_ns', 'On the GPU'],
]);

/** @param {Timed} row */
export function totalWithMargin({ totalNs, estimate }) {
  const margin = estimate?.marginNs ? ` ± ${formatNs(estimate.marginNs)}` : '';
  return marked(formatNs(totalNs), estimate) + margin;
}

/**
 * @param {string} title @param {(row: Row) => Figure} nsOf @param {string} [style]
 * @returns {Column<Row>}
 */
export function timeColumn(title, nsOf, style) {
  return {
    title, style, key: nsOf,
    cell: (row) => html('span',
      row.estimate ? { title: `Estimated by sampling. Total ${totalWithMargin(row)}` } : {},
      marked(formatNs(nsOf(row)), row.estimate)),
  };
}

/** @returns {Column<Row>} */
export function nameColumn() {
  return wordsColumn('Name', (row) => row.name.brief, 'wide', (row) => row.name.full);
}

/** @param {Model} model @param {Row} row */
function hottestLines(model, row) {
  const lines = model.hotLines.filter((line) => line.kernel === row.name);
  return lines.length > 0 && row.kind !== 'region' && html('div', { class: 'inset' },
    html('h4', {}, 'Hottest lines', html('small', {}, 'summed over threads')),
    hotLinesTable(model, lines, { rowsAtOnce: 5, withContext: false }));
}

/** @param {Model} model @param {Row} row */
function familyMembers(model, { members }) {
  return members.length > 0 && html('div', { class: 'inset' },
    html('h4', {}, 'Members'), timingTable(model, 'members', members));
}

/** @param {Timed} row */
export function kernelShare({ kernelNs, totalNs }) {
  return typeof kernelNs === 'number' && totalNs ? formatShare(kernelNs, totalNs) : null;
}

/** @param {Model} model @param {Row} row @returns {HTMLElement} */
export function rowDetail(model, row) {
  const { spread, estimate } = row;
  const time = (/** @type {Figure} */ ns) => marked(formatNs(ns), estimate);
  const formats = { ns: time, bytes: formatBytes, count: formatCount };
  /** @type {Map<string, [string, string]>} */
  const figures = new Map([...METRIC_LABELS].map(([key, label]) => [key, [label, '']]));
  for (const { key, title, unit } of row.metrics) {
    figures.set(key, [METRIC_LABELS.get(key) ?? title, formats[unit](row.figures[key])]);
  }
  return html('div', {},
    html('code', { class: 'full-name' }, row.name.full),
    html('div', { class: 'beside' }, largeHistogram(row), facts([
      ['Kind', row.kind],
      ['Device', row.device],
      ['Launched at', row.site && sourceElement(row.site)],
      ['Threads busy', row.busyShare !== null && `${Math.round(100 * row.busyShare)}% of its time`],
      ['Calls', formatCount(row.calls)],
      ['Not timed', estimate && formatCount(estimate.calls)],
      ['Total', totalWithMargin(row)],
      ['Self', time(row.selfNs)],
      ['In kernels', kernelShare(row)],
      ...figures.values(),
      ['Ranks', spread && formatCount(spread.present)],
      ['Least on a rank', spread && `${time(spread.minNs)} on rank ${spread.minRank}`],
      ['Most on a rank', spread && `${time(spread.maxNs)} on rank ${spread.maxRank}`],
    ])),
    hottestLines(model, row), familyMembers(model, row));
}

/**
 * @param {Model} model @param {string} noun @param {Row[]} rows @param {Node} [tools]
 * @returns {HTMLElement}
 */
function timingTable(model, noun, rows, tools) {
  const areRegions = rows[0].kind === 'region';
  const hasGpuTimes = rows.some((row) => row.gpuNs !== null);
  const hostOrder = model.hasRanks ? 'Most on a rank' : 'Total';
  const devicesDiffer = rows.some((row) => row.device !== rows[0].device);
  return dataTable({
    noun, rows, tools,
    rowsAtOnce: 12,
    sortedBy: hasGpuTimes && !areRegions ? 'On the GPU' : hostOrder,
    searchText: (row) => `${searchedName(row.name)} ${devicesDiffer ? row.device : ''}`,
    membersOf: (row) => row.members,
    detail: (row) => rowDetail(model, row),
    columns: [
      nameColumn(),
      noun === 'kernels' && wordsColumn('Kind', (row) => row.kind, 'minor quiet'),
      devicesDiffer && wordsColumn('Device', (row) => row.device ?? '', 'quiet below'),
      hasGpuTimes &&
        figureColumn('On the GPU', (row) => row.gpuNs ?? null, blankIfNone(formatNs), 'strong'),
      model.hasRanks && timeColumn('Most on a rank', (row) => row.weightNs, 'strong'),
      timeColumn('Total', (row) => row.totalNs, model.hasRanks ? 'medium' : 'strong'),
      {
        title: 'Of wall', style: hasGpuTimes ? 'minor' : '', key: (row) => row.totalNs,
        cell: (row) => shareBar(row.totalNs, model.summedWallNs, row.estimate),
      },
      rows.some(kernelShare) && {
        title: 'In kernels', style: 'medium', cell: kernelShare,
        key: ({ kernelNs, totalNs }) => (totalNs ? (kernelNs ?? 0) / totalNs : null),
      },
      areRegions && timeColumn('Self', (row) => row.selfNs, 'minor'),
      rows.some((row) => row.busyShare !== null) && figureColumn('Busy', (row) => row.busyShare,
        blankIfNone((share) => `${Math.round(100 * share)}%`), 'minor'),
      figureColumn('Calls', (row) => row.calls, formatCount, 'medium'),
      timeColumn('Mean', (row) => row.figures.mean_ns, 'medium'),
      !model.hasRanks && timeColumn('p99', (row) => row.figures.p99_ns, 'minor'),
      { title: 'Durations', style: 'words minor', cell: smallHistogram },
    ],
  });
}

/** @param {Model} model */
export function kernelsSection(model) {
  const { kernels, regions, sections, fences } = model;
  const tables = Object.entries({ Kernels: kernels, Regions: regions, Sections: sections,
    Fences: fences }).filter(([, rows]) => rows.length > 0);
  if (tables.length === 0) return null;
  const holder = card('', '');
  const tools = html('div');
  tools.append(chooser('Table', tables.map(([title, rows]) => ({
    title,
    caption: formatCount(rows.length),
    choose() {
      // The chooser moves into the new table, which would cost it the focus.
      const focused = document.activeElement;
      fill(holder, timingTable(model, title.toLowerCase(), rows, tools));
      if (focused instanceof HTMLButtonElement) focused.focus();
    },
  }))));
  const sums = model.hasRanks ? 'Totals and calls are sums over the ranks. ' : '';
  const lines = model.hotLines.length > 0 ? ', its hottest lines' : '';
  const host = model.gpu.hasRecords ? 'All times but “On the GPU” are the host’s. ' : '';
  return section('kernels', tables[0][0],
    `${host}${sums}Open a row for its full name${lines} and the spread of its durations.`, holder);
}
