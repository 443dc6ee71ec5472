// The tables of kernels, regions, sections and fences.
import { card, chooser, facts, fill, html, section, shareBar } from './dom.js';
import { formatBytes, formatCount, formatNs, marked } from './format.js';
import { largeHistogram, smallHistogram } from './histogram.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { Figure, Model, Row, Timed } from './model.js' */
/** @import { Column } from './table.js' */

/** In a row's details, any other metric follows these under its own title. */
const METRIC_LABELS = new Map([
  ['mean_ns', 'Mean'], ['stddev_ns', 'Std. deviation'], ['min_ns', 'Shortest'],
  ['p50_ns', 'Median'], ['p99_ns', '99th percentile'], ['max_ns', 'Longest'],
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

/** @param {Row} row */
export function rowDetail(row) {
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
      ['Calls', formatCount(row.calls)],
      ['Not timed', estimate && formatCount(estimate.calls)],
      ['Total', totalWithMargin(row)],
      ['Self', time(row.selfNs)],
      ...figures.values(),
      ['Ranks', spread && formatCount(spread.present)],
      ['Fastest rank', spread && `${time(spread.minNs)} on ${spread.minRank}`],
      ['Slowest rank', spread && `${time(spread.maxNs)} on ${spread.maxRank}`],
    ])));
}

/** @param {Model} model @param {string} noun @param {Row[]} rows @param {Node} tools */
function timingTable(model, noun, rows, tools) {
  const devicesDiffer = rows.some((row) => row.device !== rows[0].device);
  return dataTable({
    noun, rows, tools,
    rowsAtOnce: 12,
    sortedBy: model.hasRanks ? 'Slowest rank' : 'Total',
    searchText: (row) => `${row.name.brief} ${row.name.full} ${devicesDiffer ? row.device : ''}`,
    detail: rowDetail,
    columns: [
      nameColumn(),
      noun === 'kernels' && wordsColumn('Kind', (row) => row.kind, 'minor quiet'),
      devicesDiffer && wordsColumn('Device', (row) => row.device ?? '', 'medium quiet'),
      model.hasRanks && timeColumn('Slowest rank', (row) => row.weightNs, 'strong'),
      timeColumn('Total', (row) => row.totalNs, model.hasRanks ? 'medium' : 'strong'),
      {
        title: 'Of wall', key: (row) => row.totalNs,
        cell: (row) => shareBar(row.totalNs, model.summedWallNs, row.estimate),
      },
      noun === 'regions' && timeColumn('Self', (row) => row.selfNs, 'minor'),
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
  return section('kernels', tables[0][0],
    `${sums}Open a row for its full name and the spread of its durations.`, holder);
}
