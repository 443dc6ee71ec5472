// The lines at which the samples found the program's threads.
import { card, section, shareBar } from './dom.js';
import { blankIfNone, formatCount, formatNs } from './format.js';
import { sum } from './model.js';
import { sourceColumn, sourceText } from './source.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { HotLine, Model } from './model.js' */

/**
 * Shares are of these lines' time.
 * @param {Model} model @param {HotLine[]} lines
 * @param {{rowsAtOnce: number, withContext: boolean}} options
 */
export function hotLinesTable({ hasRanks }, lines, { rowsAtOnce, withContext }) {
  const allNs = sum(lines, (line) => line.totalNs);
  const functionOf = (/** @type {HotLine} */ line) => line.source.function?.brief ?? '(other)';
  return dataTable({
    noun: 'lines', rows: lines, rowsAtOnce, sortedBy: 'Total',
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
      figureColumn('Total', (line) => line.totalNs, formatNs, 'strong'),
      {
        title: 'Share', key: (line) => line.totalNs, cell: (line) => shareBar(line.totalNs, allNs),
      },
      lines.some((line) => line.blockedNs > 0) &&
        figureColumn('Blocked', (line) => line.blockedNs || null, blankIfNone(formatNs), 'medium'),
      hasRanks && figureColumn('Most', (line) => line.mostNs, formatNs, 'medium'),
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
