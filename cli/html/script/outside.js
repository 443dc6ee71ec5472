// Time between kernels, and deep copies.
import { card, section, shareBar } from './dom.js';
import { blankIfNone, formatBytes, formatCount, formatNs, labelText } from './format.js';
import { searchedName } from './model.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { Copy, Model } from './model.js' */

/** @param {Model} model */
function gapsCard({ gaps, summedWallNs }) {
  return gaps.length > 0 && card('Gaps', 'By the kernels on either side.', dataTable({
    noun: 'gaps', rows: gaps, sortedBy: 'Total', rowsAtOnce: 5,
    searchText: (gap) => [gap.after, gap.before].map(searchedName).join(' '),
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

/** A copy by element may have moved less than its size. @param {Copy} copy */
function bytesPerSecond({ bytes, total_ns: ns, by_element: byElement }) {
  return ns && !byElement ? 1e9 * bytes / ns : null;
}

/** @param {Model} model */
function copiesCard({ copies }) {
  const caption = 'A copy from Scalar or (none) is a fill.';
  return copies.length > 0 && card('Deep copies', caption, dataTable({
    noun: 'copies', rows: copies, sortedBy: 'Total', rowsAtOnce: 5,
    searchText: (copy) =>
      `${labelText(copy.destination)} ${labelText(copy.source)} ${copy.to} ${copy.from}`,
    columns: [
      wordsColumn('To', (copy) => labelText(copy.destination), 'wide half'),
      wordsColumn('From', (copy) => labelText(copy.source), 'wide half'),
      wordsColumn('Spaces', (copy) => `${copy.to} ← ${copy.from}`, 'minor quiet'),
      figureColumn('Calls', (copy) => copy.calls, formatCount, 'medium'),
      figureColumn('Size', (copy) => copy.bytes, formatBytes, 'medium'),
      figureColumn('Total', (copy) => copy.total_ns, formatNs, 'strong'),
      figureColumn('Per second', bytesPerSecond, blankIfNone(formatBytes), 'minor'),
    ],
  }));
}

/** @param {Model} model */
export function outsideSection(model) {
  if (model.gaps.length + model.copies.length === 0) return null;
  return section('outside', 'Between kernels', 'Serial code, I/O, waiting and moving data.',
    gapsCard(model), copiesCard(model));
}
