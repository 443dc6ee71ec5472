// A sortable, searchable table. Only a few rows are ever in the document, whatever its size.
import { button, fill, html, reveal, searchBox } from './dom.js';
import { formatCount } from './format.js';
/** @import { Child } from './dom.js' */

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => Child} cell
 * @property {(row: T) => number | string | null} [key] What it sorts by.
 * @property {string} [style] Classes: `words` for text, `wide` to take the spare room, `minor` and
 *   `medium` to give way on a narrow and a very narrow screen unless the rows are sorted by it,
 *   `below` to move under the first cell on a narrow one, and `below always` on any.
 */

/**
 * @template T
 * @typedef {object} TableOptions
 * @property {string} noun What the rows are, in the plural.
 * @property {T[]} rows
 * @property {(Column<T> | false)[]} columns
 * @property {string} sortedBy The title of the column that orders the rows at first.
 * @property {number} [rowsAtOnce]
 * @property {(row: T) => string} [searchText] With it, the table has a search box.
 * @property {(row: T) => T[]} [membersOf] A search looks among these, where their row is no match.
 * @property {(row: T) => Node} [detail] With it, the first cell opens the row.
 * @property {Child} [tools] Shown beside the search box.
 */

/**
 * Rows without a key come last in both directions.
 * @template T
 * @param {T[]} rows @param {NonNullable<Column<T>['key']>} keyOf @param {boolean} rising
 */
function sortRows(rows, keyOf, rising) {
  const sign = rising ? 1 : -1;
  return rows
    .map((row) => {
      const key = keyOf(row);
      return { row, key: typeof key === 'string' ? key.toLowerCase() : key };
    })
    .sort(({ key: a }, { key: b }) => {
      if (a === b) return 0;
      if (a === null || b === null) return a === null ? 1 : -1;
      return a < b ? -sign : sign;
    })
    .map(({ row }) => row);
}

/**
 * Spanning the columns that a narrow screen hides would make room for them again.
 * @param {Element | null} body
 */
export function spanDetails(body) {
  for (const cell of body?.querySelectorAll('.detail > td') ?? []) {
    const above = [...cell.parentElement?.previousElementSibling?.children ?? []];
    cell.setAttribute('colspan', `${above.filter((each) => each.getClientRects().length).length}`);
  }
}

/** @template T @param {T} row @param {Column<T>[]} columns @param {(row: T) => Node} [detail] */
function tableRow(row, columns, detail) {
  const cells = columns.map(({ cell, style = '' }) => html('td', { class: style }, cell(row)));
  const line = html('tr', { class: detail ? 'row opens' : 'row' }, ...cells);
  const opener = html('button', { type: 'button', 'aria-expanded': 'false' });
  if (detail) {
    opener.append(...cells[0].childNodes);
    cells[0].append(opener);
  }
  const moved = cells.filter((cell) => cell.classList.contains('below') && cell.textContent);
  if (moved.length > 0) {
    cells[0].append(html('div', { class: 'moved' }, ...moved.map((cell) =>
      html('div', { class: cell.classList.contains('always') ? 'always' : '' },
        cell.firstChild?.cloneNode(true)))));
  }
  if (!detail) return line;
  line.addEventListener('click', () => {
    const opening = opener.getAttribute('aria-expanded') === 'false';
    opener.setAttribute('aria-expanded', String(opening));
    if (opening) {
      line.after(html('tr', { class: 'detail' }, html('td', {}, detail(row))));
      spanDetails(line.parentElement);
    } else {
      line.nextElementSibling?.remove();
    }
  });
  return line;
}

/** @template T @param {TableOptions<T>} options */
export function dataTable(
  { noun, rows, sortedBy, rowsAtOnce = 8, searchText, membersOf, detail, ...options }) {
  const columns = options.columns.filter((column) => column !== false);
  /** @type {(some: T[]) => T[]} */
  let order = (some) => some;
  let sorted = rows;
  let sortedColumn = 0;
  let shown = rows;
  let firstShown = 0;
  /** @type {((text: string) => boolean) | null} */
  let matches = null;

  const body = html('tbody');
  const status = html('span', { role: 'status' });
  const previous = button({}, () => turnBy(-rowsAtOnce), 'Previous');
  const next = button({}, () => turnBy(rowsAtOnce), 'Next');
  const footer = html('footer', {}, status, previous, next);
  const headings = columns.map(({ title, key, style = '' }, index) =>
    html('th', { scope: 'col', class: style },
      key ? button({}, () => sortBy(index), title) : title));

  // The headings of hidden columns cannot be pressed.
  const sorter = html('select', { class: 'sorter', 'aria-label': `Sort ${noun} by` },
    ...columns.map(({ title, key, style = '' }, index) =>
      key && !style.includes('below') && html('option', { value: index }, `Sort: ${title}`)));
  sorter.addEventListener('change', () => sortBy(Number(sorter.value)));

  /** Open rows close, which may take the table off the screen. @param {number} step */
  function turnBy(step) {
    turnTo(firstShown + step);
    reveal(footer);
    reveal(headings[0]);
  }

  /** @param {number} first */
  function turnTo(first) {
    if (first < 0 || (first > 0 && first >= shown.length)) return;
    firstShown = first;
    const slice = shown.slice(first, first + rowsAtOnce);
    fill(body, ...slice.map((row) => tableRow(row, columns, detail)));
    for (const line of body.children) line.children[sortedColumn].classList.add('sorted');
    const range = `${formatCount(first + 1)}–${formatCount(first + slice.length)}`;
    fill(status, slice.length === 0 ? `No ${noun} match`
      : `${range} of ${formatCount(shown.length)} ${matches ? 'matching ' : ''}${noun}`);
    // Truly disabled, a button would drop the keyboard's focus.
    previous.setAttribute('aria-disabled', String(first === 0));
    next.setAttribute('aria-disabled', String(first + rowsAtOnce >= shown.length));
    previous.hidden = next.hidden = shown.length <= rowsAtOnce;
    footer.hidden = !matches && shown.length <= rowsAtOnce;
  }

  function refilter() {
    const test = matches;
    shown = sorted;
    if (test && searchText) {
      const isMatch = (/** @type {T} */ row) => test(searchText(row));
      shown = sorted.flatMap((row) =>
        (isMatch(row) ? [row] : membersOf?.(row).filter(isMatch) ?? []));
      if (membersOf) shown = order(shown);
    }
    turnTo(0);
  }

  /** Words start from A and figures from the largest; again reverses. @param {number} index */
  function sortBy(index) {
    const { key, style = '' } = columns[index];
    const before = headings[index].getAttribute('aria-sort');
    const rising = before ? before === 'descending' : style.includes('words');
    headings.forEach((heading) => heading.removeAttribute('aria-sort'));
    headings[index].setAttribute('aria-sort', rising ? 'ascending' : 'descending');
    sortedColumn = index;
    sorter.value = String(index);
    order = (some) => (key ? sortRows(some, key, rising) : some);
    sorted = order(rows);
    refilter();
  }

  sortBy(columns.findIndex(({ title }) => title === sortedBy));
  const hasMembers = rows.some((row) => membersOf?.(row).length);
  const search = searchText && (options.tools || hasMembers || rows.length > rowsAtOnce) &&
    searchBox(`Search ${noun}`, (test) => {
      matches = test;
      refilter();
    });
  const hides = (/** @type {string} */ size) => rows.length > 2 &&
    columns.some(({ key, style = '' }) => key && style.includes(size));
  const hidesKeys = hides('minor') || hides('medium');
  return html('div', { class: hides('minor') ? 'table hides-minor' : 'table' },
    (search || hidesKeys) && html('div', { class: search ? 'tools' : 'tools narrow' },
      options.tools, hidesKeys && sorter, search),
    html('div', { class: 'scroller' },
      html('table', { 'aria-label': noun }, html('thead', {}, html('tr', {}, ...headings)), body)),
    footer);
}

/**
 * @template T
 * @param {string} title @param {(row: T) => number | null} figureOf
 * @param {(figure: number | null) => string} format @param {string} [style]
 * @returns {Column<T>}
 */
export function figureColumn(title, figureOf, format, style) {
  return { title, style, key: figureOf, cell: (row) => format(figureOf(row)) };
}

/**
 * @template T
 * @param {string} title @param {(row: T) => string} textOf @param {string} [style]
 * @param {(row: T) => string} [tooltipOf] For the whole text, where the cell has a short form.
 * @returns {Column<T>}
 */
export function wordsColumn(title, textOf, style = '', tooltipOf = textOf) {
  return {
    title, style: `words ${style}`, key: textOf,
    cell: (row) => html('span', { title: tooltipOf(row) }, textOf(row)),
  };
}
