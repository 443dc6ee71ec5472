// Time between kernels, and deep copies.
import { card, section, shareBar } from './dom.js';
import { formatBytes, formatCount, formatNs } from './format.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { Model } from './model.js' */

/** @param {Model} model */
function gapsCard({ gaps, summedWallNs }) {
  return gaps.length > 0 && card('Gaps', 'By the kernels on either side.', dataTable({
    noun: 'gaps', rows: gaps, sortedBy: 'Total', rowsAtOnce: 5,
    searchText: (gap) => `${gap.after.full} ${gap.before.full}`,
    columns: [
      wordsColumn('After', (gap) => gap.after.brief, 'wide half', (gap) => gap.after.full),
      wordsColumn('Before', (gap) => gap.before.brief, 'wide half', (gap) => gap.before.full),
      figureColumn('Times', (gap) => gap.calls, formatCount, 'medium'),
      figureColumn('Total', (gap) => gap.totalNs, formatNs, 'strong'),
      {
        title: 'Of wall', style: 'medium', key: (gap) => gap.totalNs,
        cell: (gap) => shareBar(gap.totalNs, summedWallNs),
      },
    ],
  }));
}

/** @param {Model} model */
function copiesCard({ copies }) {
  return copies.length > 0 && card('Deep copies', 'A copy from Scalar is a fill.', dataTable({
    noun: 'copies', rows: copies, sortedBy: 'Total', rowsAtOnce: 5,
    searchText: (copy) => `${copy.destination} ${copy.source} ${copy.to} ${copy.from}`,
    columns: [
      wordsColumn('To', (copy) => copy.destination, 'wide half'),
      wordsColumn('From', (copy) => copy.source, 'wide half'),
      wordsColumn('Spaces', (copy) => `${copy.to} ← ${copy.from}`, 'minor quiet'),
      figureColumn('Calls', (copy) => copy.calls, formatCount, 'medium'),
      figureColumn('Size', (copy) => copy.bytes, formatBytes, 'medium'),
      figureColumn('Total', (copy) => copy.total_ns, formatNs, 'strong'),
      figureColumn('Per second',
        (copy) => (copy.total_ns ? 1e9 * copy.bytes / copy.total_ns : null), formatBytes, 'minor'),
    ],
  }));
}

/** @param {Model} model */
export function outsideSection(model) {
  if (model.gaps.length + model.copies.length === 0) return null;
  return section('outside', 'Between kernels', 'Serial code, I/O, waiting and moving data.',
    gapsCard(model), copiesCard(model));
}
