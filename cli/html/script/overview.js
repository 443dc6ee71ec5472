// The first screen: what ran, how far to trust the figures, and what to act on.
import { html, place } from './dom.js';
import { counted, formatBytes, formatCount, formatNs, formatShare, marked } from './format.js';
import { sum } from './model.js';
/** @import { Child } from './dom.js' */
/** @import { Model } from './model.js' */

const MOST_SLICES = 5;
const THINNEST_SLICE = 0.01;
const MOST_DEVICE_CHIPS = 4;
const ASIDES = ['efficiency', 'overhead', 'fences'];

/** @param {Model} model */
export function runTitle({ run }) {
  return run.label || run.program || 'Kokkos program';
}

/** @param {Model} model */
function runChips({ run, ranks, kernels, hasRanks }) {
  const version = run.metadata['Kokkos Version'];
  const allDevices = [...new Set(kernels.map((row) => row.device))];
  const devices = allDevices.slice(0, MOST_DEVICE_CHIPS).map((device) =>
    (device === 'OpenMP' && run.openmp_threads
      ? `OpenMP × ${counted(run.openmp_threads, 'thread')}` : device));
  const chips = [
    version && `Kokkos ${version}`,
    ...devices,
    allDevices.length > devices.length &&
      counted(allDevices.length - devices.length, 'more device'),
    hasRanks ? counted(ranks.length, 'rank')
      : (run.world_size ?? 1) > 1 && `rank ${run.rank} of ${run.world_size}`,
    run.start_time?.replace(/T(\d\d:\d\d).*Z$/, ' $1 UTC'),
  ];
  return html('ul', { class: 'chips' },
    html('li', { class: `status-${run.status}` }, run.status),
    ...chips.map((chip) => chip && html('li', {}, chip)));
}

/** @param {string} style @param {string} title @param {Child} text */
function notice(style, title, text) {
  return html('li', { class: `notice ${style}` }, html('b', {}, title), html('span', {}, text));
}

/** The summary keeps to ASCII. A label in quotes stays as it is. @param {string} text */
function withOwnMarks(text) {
  return text.replace(/".*"|~|\+\/-/g, (found) => ({ '~': '≈', '+/-': '±' })[found] ?? found);
}

/** What changes how the figures should be read, in the summary's words. @param {Model} model */
function caveats({ run, ranks, hasRanks, caveats: all }) {
  const fatalTitle = { signal: 'Killed', mpi_abort: 'Aborted' }[run.status];
  const endingTitle =
    fatalTitle ?? { running: 'Unfinished', exited: 'Early exit' }[run.status] ?? 'Ending';
  return [
    ...all.filter(({ rule }) => !ASIDES.includes(rule)).map(({ rule, text }) => (rule === 'ending'
      ? notice(fatalTitle ? 'alarm' : 'caveat', endingTitle, text)
      : notice('caveat', rule, withOwnMarks(text)))),
    hasRanks && (run.world_size ?? 0) > ranks.length && notice('caveat', 'Ranks missing',
      `This covers ${formatCount(ranks.length)} of ${formatCount(run.world_size)} ranks.`),
  ];
}

/** @param {Model} model */
function asides(model) {
  return model.caveats.filter(({ rule }) => ASIDES.includes(rule))
    .map(({ rule, text }) => notice('aside', rule, text));
}

/** @param {Model} model */
function findings(model) {
  const warnings = sum(model.warnings, (warning) => warning.count);
  return [
    ...model.findings.map(({ rule, text }) => notice('finding', rule, withOwnMarks(text))),
    warnings > 0 && notice('caveat', 'Warnings',
      html('a', { href: '#run' }, `The tool gave ${counted(warnings, 'warning')}.`)),
  ];
}

/** @param {string} title @param {string} figure @param {string} caption */
function tile(title, figure, caption) {
  return html('div', {}, html('dt', {}, title), html('dd', {}, figure), html('dd', {}, caption));
}

/** @param {Model} model */
function tiles({ run, ranks, kernels, spaces, hasRanks, hasEstimates, summedWallNs }) {
  const rankCount = Math.max(ranks.length, 1);
  const threads = run.kernel_threads ?? 1;
  const share = marked(formatShare(run.kernel_ns, summedWallNs), hasEstimates);
  const cpu = run.cpu_ns === null ? '' : `${formatNs(run.cpu_ns)} of CPU time`;
  const resident = run.peak_rss_bytes === null ? '' : `RSS ${formatBytes(run.peak_rss_bytes)}`;
  return html('dl', { class: 'tiles' },
    tile(hasRanks ? 'Mean wall time' : 'Wall time', formatNs(summedWallNs / rankCount),
      hasRanks ? `${formatNs(run.wall_ns)} on the slowest rank` : cpu),
    tile(hasRanks ? 'Mean in kernels' : 'In kernels',
      marked(formatNs(run.kernel_ns === null ? null : run.kernel_ns / rankCount), hasEstimates),
      `${share} of wall${threads > 1 ? `, summed over ${threads} threads` : ''}`),
    tile('Launches', formatCount(sum(kernels, (row) => row.calls)),
      `of ${counted(kernels.length, 'kernel')}${hasRanks ? ', on all ranks' : ''}`),
    tile('Peak Kokkos memory', formatBytes(run.peak_bytes),
      hasRanks && spaces.length > 0 ? `on rank ${run.peak_rank}` : resident));
}

/** The wall time as one bar, cut into the heaviest kernels and the rest. @param {Model} model */
function timeBar({ run, kernels, summedWallNs, hasEstimates, hasMpi }) {
  if (kernels.length === 0 && !hasMpi) {
    return html('p', { class: 'empty' }, 'No kernel was launched.');
  }
  // Self times, so that a kernel inside another counts once.
  const slices = kernels.slice(0, MOST_SLICES)
    .filter((row) => (row.selfNs ?? 0) >= THINNEST_SLICE * summedWallNs)
    .map(({ name, selfNs, estimate }, index) =>
      ({ style: `slice-${index}`, text: name.brief, ns: selfNs ?? 0, rough: Boolean(estimate) }));
  const kernelNs = run.kernel_ns ?? 0;
  const otherNs = kernelNs - sum(slices, (slice) => slice.ns);
  const others = counted(kernels.length - slices.length, slices.length ? 'other kernel' : 'kernel');
  if (kernels.length > slices.length && otherNs > 0) {
    slices.push({ style: 'slice-other', text: others, ns: otherNs, rough: hasEstimates });
  }
  const mpiNs = hasMpi ? run.mpi_ns ?? 0 : 0;
  if (hasMpi) slices.push({ style: 'slice-mpi', text: 'MPI', ns: mpiNs, rough: false });
  if (summedWallNs > kernelNs + mpiNs && (run.kernel_threads ?? 1) <= 1) {
    slices.push({
      style: 'slice-outside', text: hasMpi ? 'host' : 'outside kernels',
      ns: summedWallNs - kernelNs - mpiNs, rough: hasEstimates,
    });
  }
  const wholeNs = Math.max(summedWallNs, sum(slices, (slice) => slice.ns));
  return html('div', { class: 'time-bar' },
    html('div', { 'aria-hidden': 'true' }, ...slices.map(({ style, text, ns }) =>
      place(html('i', { class: style, title: text }), { width: ns / wholeNs }))),
    html('ul', { class: 'legend', 'aria-label': 'Shares of wall time' },
      ...slices.map(({ style, text, ns, rough }) => html('li', {}, html('i', { class: style }),
        html('span', {}, text), html('b', {}, marked(formatShare(ns, summedWallNs), rough))))));
}

/** @param {Model} model */
export function overviewSection(model) {
  const title = runTitle(model);
  // The program's folder would crowd out its arguments. The last section has it.
  const command = model.run.command?.replace(/^\S*\//, '');
  return html('section', { id: 'overview', 'aria-label': 'Overview' },
    html('div', { class: 'title' }, html('h1', {}, title), runChips(model)),
    command !== title && command && html('code', { class: 'command', title: command }, command),
    html('ul', { class: 'notices', 'aria-label': 'Caveats' }, ...caveats(model)),
    html('div', { class: 'card' }, tiles(model), timeBar(model)),
    html('ul', { class: 'notices', 'aria-label': 'Findings' },
      ...findings(model), ...asides(model)));
}
