// Memory over time, who held it at the peak, and what was never freed.
import { barsShape, chart, lineShape, roundTicks } from './chart.js';
import { card, chooser, fill, html, section, shareBar } from './dom.js';
import { counted, formatBytes, formatCount, formatNs, labelText, whichRanks } from './format.js';
import { greatest, sum } from './model.js';
import { sourceColumn, sourceText } from './source.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { Allocator, Figure, Model, MemoryPoint, Site, Source, Space } from './model.js' */

/** @param {Model} model @param {boolean} withResident */
function memoryChart({ memory_series: series, run }, withResident) {
  const endNs = Math.max(greatest(series, (point) => point.time_ns), run.window?.run_ns ?? 1);
  const peakBytes = run.peak_bytes ?? 0;
  const topBytes = 1.08 * Math.max(peakBytes, 1, greatest(series, (point) =>
    Math.max(point.tracked_bytes ?? 0, withResident ? point.rss_bytes ?? 0 : 0)));
  /** @param {(point: MemoryPoint) => Figure} bytesOf @returns {[number, number][]} */
  const points = (bytesOf) => series.filter((point) => bytesOf(point) !== null)
    .map((point) => [point.time_ns / endNs, (bytesOf(point) ?? 0) / topBytes]);
  const tracked = points((point) => point.tracked_bytes);
  /** @type {[string, string][]} */
  const keys = [['primary', 'Kokkos'], ['ink dashed', `its peak, ${formatBytes(run.peak_bytes)}`]];
  if (withResident) keys.push(['secondary', 'whole process (RSS)']);
  const startNs = run.window?.start_ns ?? null;
  const stopNs = run.window?.stop_ns ?? endNs;
  const measured =
    startNs === null ? [] : [{ left: startNs / endNs, width: (stopNs - startNs) / endNs, top: 1 }];
  if (measured.length > 0) keys.push(['window', 'where times were measured']);
  return chart({
    label: 'Memory over time',
    xTicks: roundTicks(endNs, formatNs),
    yTicks: roundTicks(topBytes, formatBytes, true),
    shapes: [
      barsShape('window', measured),
      lineShape('primary area',
        [[tracked[0]?.[0], 0], ...tracked, [tracked.at(-1)?.[0] ?? 0, 0]]),
      lineShape('primary', tracked),
      lineShape('secondary', withResident ? points((point) => point.rss_bytes) : []),
      lineShape('ink dashed', [[0, peakBytes / topBytes], [1, peakBytes / topBytes]]),
    ],
    stops: series.map((point) => ({
      at: point.time_ns / endNs,
      label: `At ${formatNs(point.time_ns)}: Kokkos ${formatBytes(point.tracked_bytes)}, ` +
        `RSS ${formatBytes(point.rss_bytes)}`,
    })),
    keys,
  });
}

/** @param {Model} model */
function seriesCard(model) {
  const series = model.memory_series;
  if (series.length < 2) return null;
  const holder = html('div');
  const draw = (/** @type {boolean} */ withResident) =>
    fill(holder, memoryChart(model, withResident));
  draw(false);
  // A large process would flatten Kokkos's line, so it can be left out.
  const choice = series.some((point) => point.rss_bytes !== null) && chooser('Lines', [
    { title: 'With the process', choose: () => draw(true) },
    { title: 'Kokkos only', choose: () => draw(false) },
  ]);
  const whose = model.hasRanks ? ` of rank ${model.run.peak_rank}, which peaked highest` : '';
  const element = card('Over time',
    `${counted(series.length, 'sample')}${whose}. A peak can fall between them.`, holder);
  if (choice) element.querySelector('header')?.append(choice);
  return element;
}

/** @param {Model} model @param {Allocator} row @returns {Source} */
function allocatorSource({ briefFunctions }, { function: name, file = null, line = null }) {
  return {
    function: name ? { full: name, brief: briefFunctions.get(name) ?? name } : null, file, line,
  };
}

/**
 * @param {Model} model @param {string} noun @param {Site[]} sites
 * @param {{withSpace?: boolean, withRanks?: boolean}} [options]
 */
function siteTable(model, noun, sites, { withSpace = false, withRanks = false } = {}) {
  const allBytes = sum(sites, (site) => site.bytes);
  const source = (/** @type {Site} */ site) => allocatorSource(model, site);
  const hasSources = sites.some((site) => site.function || site.file);
  const region = (/** @type {Site} */ site) => site.path.map(labelText).join(' › ');
  return dataTable({
    noun, rows: sites, sortedBy: 'Size',
    searchText: (site) =>
      `${labelText(site.label)} ${site.space} ${region(site)} ${sourceText(source(site))}`,
    columns: [
      wordsColumn('Label', (site) => labelText(site.label), 'wide half'),
      withSpace && wordsColumn('Space', (site) => site.space, 'medium quiet'),
      sites.some(region) && wordsColumn('Region', region, 'quiet below wide half'),
      hasSources && sourceColumn('Source', source),
      withRanks && wordsColumn('Rank', whichRanks, 'medium quiet'),
      figureColumn('Count', (site) => site.count, formatCount, 'medium'),
      figureColumn('Size', (site) => site.bytes, formatBytes, 'strong'),
      {
        title: 'Share', style: withSpace || hasSources || sites.some(region) ? '' : 'long',
        key: (site) => site.bytes, cell: (site) => shareBar(site.bytes, allBytes),
      },
    ],
  });
}

/** @param {Model} model @param {Space} space */
function holdersCard(model, space) {
  const where = model.hasRanks ? ` on rank ${space.ranks?.max_rank}` : '';
  return space.at_peak.length > 0 && card(`Held at the ${space.name} peak`,
    `${formatBytes(space.peak_bytes)}${where}`, siteTable(model, 'holders', space.at_peak));
}

/** @param {Model} model */
function liveCard(model) {
  const { live, run, hasRanks } = model;
  const sites = live.filter((site) => !site.internal);
  if (sites.length === 0) return null;
  const amount = `${formatBytes(sum(sites, (site) => site.bytes))} in ` +
    counted(sum(sites, (site) => site.count), 'allocation');
  const options = { withSpace: true, withRanks: hasRanks };
  const cause = run.in_exception ? 'After an exception' : 'Without a finalize';
  return run.status === 'finalized' && !run.in_exception
    ? card('Leaks', `${amount}, still live at finalize`, siteTable(model, 'leaks', sites, options))
    : card('Still live', `${amount}. ${cause}, they need not be leaks.`,
      siteTable(model, 'live allocations', sites, options));
}

/** @param {Model} model */
function churnCard(model) {
  const { churn } = model;
  const source = (/** @type {Allocator} */ row) => allocatorSource(model, row);
  const hasSources = churn.some((row) => row.function || row.file);
  return churn.length > 0 && card('Allocated again and again', '', dataTable({
    noun: 'labels', rows: churn, sortedBy: 'In all',
    searchText: (row) => `${labelText(row.label)} ${row.space} ${sourceText(source(row))}`,
    columns: [
      wordsColumn('Label', (row) => labelText(row.label), hasSources ? 'wide half' : 'wide'),
      wordsColumn('Space', (row) => row.space, 'medium quiet'),
      hasSources && sourceColumn('Source', source),
      figureColumn('Times', (row) => row.count, formatCount),
      figureColumn('Mean size', (row) => row.bytes / row.count, formatBytes, 'medium'),
      figureColumn('In all', (row) => row.bytes, formatBytes, 'strong'),
    ],
  }));
}

/** @param {Model} model */
function spacesCard({ spaces, hasRanks }) {
  const caption =
    hasRanks ? 'The peak is that of the highest rank; counts and sums cover all.' : '';
  return card('Spaces', caption, dataTable({
    noun: 'spaces', rows: spaces, sortedBy: 'Peak',
    columns: [
      wordsColumn('Space', (space) => space.name, 'wide'),
      figureColumn('Peak', (space) => space.peak_bytes, formatBytes, 'strong'),
      figureColumn('Allocations', (space) => space.count, formatCount),
      figureColumn('In all', (space) => space.total_bytes, formatBytes, 'medium'),
      figureColumn('Largest', (space) => space.largest_bytes, formatBytes, 'medium'),
      figureColumn('Live at the end', (space) => space.live_bytes, formatBytes, 'medium'),
    ],
  }));
}

/** @param {Model} model */
export function memorySection(model) {
  const { spaces } = model;
  if (spaces.length === 0) return null;
  return section('memory', 'Memory', 'What the program allocated through Kokkos.',
    seriesCard(model), liveCard(model), ...spaces.map((space) => holdersCard(model, space)),
    churnCard(model), spacesCard(model));
}
