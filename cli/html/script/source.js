// Places in the program's code. File and line wrap where other text is cut, so they can be read.
import { html } from './dom.js';
/** @import { Source } from './model.js' */
/** @import { Column } from './table.js' */

/** Without the folder. The number is never broken. @param {Source} source */
function lineElement({ file, line }) {
  return file && html('span', { class: 'line' }, file.replace(/.*\//, ''),
    line ? html('span', {}, `:${line}`) : null);
}

/** All of it, for a tooltip or a search. @param {Source} source */
export function sourceText({ function: name, file, line }) {
  return [file && (line ? `${file}:${line}` : file), name?.full].filter(Boolean).join(' in ');
}

/** @param {Source} source */
export function sourceElement(source) {
  const line = lineElement(source);
  return html('span', { class: 'source', title: sourceText(source) },
    line, line && source.function && ' ',
    source.function && html('span', {}, `${line ? 'in ' : ''}${source.function.brief}`));
}

/**
 * @template T
 * @param {string} title @param {(row: T) => Source} sourceOf @param {string} [style]
 * @returns {Column<T>}
 */
export function sourceColumn(title, sourceOf, style = 'wide half') {
  return {
    title, style: `words quiet below place ${style}`,
    key: (row) => sourceText(sourceOf(row)), cell: (row) => sourceElement(sourceOf(row)),
  };
}
