// The lines at which the samples found the program's threads.
import { card, section, shareBar } from './dom.js';
import { blankIfNone, counted, formatCount, formatNs } from './format.js';
import { plainName, sum } from './model.js';
import { sourceColumn, sourceText } from './source.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { HotLine, Model } from './model.js' */

/**
 * A line with few samples may just have been unlucky, so all such are one row.
 * @param {HotLine[]} lines @returns {HotLine}
 */
function sumOfLines(lines) {
  return {
    source: { function: plainName(`${counted(lines.length, 'line')} with few samples`),
      file: null, line: null },
    activity: '', context: '', kernel: null, module: null, mostNs: null, mostRank: null,
    samples: sum(lines, (line) => line.samples), totalNs: sum(lines, (line) => line.totalNs),
    blockedNs: sum(lines, (line) => line.blockedNs),
  };
}

/**
 * Shares are of these lines' time.
 * @param {Model} model @param {HotLine[]} lines
 * @param {{rowsAtOnce: number, withContext: boolean}} options
 */
export function hotLinesTable({ hasRanks, fewestSamples }, lines, { rowsAtOnce, withContext }) {
  const allNs = sum(lines, (line) => line.totalNs);
  const rare = lines.filter((line) => line.samples < fewestSamples);
  const rest = rare.length > 0 ? [sumOfLines(rare)] : [];
  const totalKey = (/** @type {HotLine} */ line) => (rest.includes(line) ? null : line.totalNs);
  const functionOf = (/** @type {HotLine} */ line) => line.source.function?.brief ?? '(other)';
  return dataTable({
    noun: 'lines', rowsAtOnce, sortedBy: 'Total',
    rows: [...lines.filter((line) => line.samples >= fewestSamples), ...rest],
    membersOf: (line) => (rest.includes(line) ? rare : []),
    searchText: (line) => [functionOf(line), sourceText(line.source), line.activity, line.context,
      line.kernel?.full, line.module?.full].join(' '),
    columns: [
      wordsColumn('Function', functionOf, 'wide half', ({ source, module }) =>
        [source.function?.full, module?.full].filter(Boolean).join(' in ')),
      lines.some((line) => line.source.file) &&
        sourceColumn('Line', (line) => ({ ...line.source, function: null }), 'always'),
      lines.some((line) => line.activity) &&
        wordsColumn('Calling', (line) => line.activity, 'quiet below always'),
      withContext && lines.some((line) => line.context) && wordsColumn('In', (line) => line.context,
        'quiet below wide half', (line) => line.kernel?.full ?? line.context),
      { title: 'Total', style: 'strong', key: totalKey, cell: (line) => formatNs(line.totalNs) },
      { title: 'Share', key: totalKey, cell: (line) => shareBar(line.totalNs, allNs) },
      lines.some((line) => line.blockedNs > 0) &&
        figureColumn('Blocked', (line) => line.blockedNs || null, blankIfNone(formatNs), 'medium'),
      hasRanks && figureColumn('Most', (line) => line.mostNs, blankIfNone(formatNs), 'medium'),
      hasRanks && figureColumn('On rank', (line) => line.mostRank, blankIfNone(String), 'minor'),
      figureColumn('Samples', (line) => line.samples, formatCount, 'minor'),
    ],
  });
}

/** @param {Model} model */
export function hotspotsSection(model) {
  if (model.hotLines.length === 0) return null;
  return section('hotspots', 'Hotspots',
    `Sampled time, summed over all threads${model.hasRanks ? ' and ranks' : ''}. ` +
    'Workers that wait between kernels are left out.',
    card('', '', hotLinesTable(model, model.hotLines, { rowsAtOnce: 10, withContext: true })));
}
