// What it takes to repeat the run, and the tool's warnings.
import { card, facts, html, section } from './dom.js';
import { formatCount, labelText, whichRanks } from './format.js';
import { dataTable, figureColumn, wordsColumn } from './table.js';
/** @import { Model } from './model.js' */

/** @param {Model} model */
function warningsCard({ warnings, hasRanks }) {
  return warnings.length > 0 && card('Warnings', 'The first message of each kind.', dataTable({
    noun: 'warnings', rows: warnings, sortedBy: 'Times',
    searchText: (warning) => `${warning.code} ${warning.message}`,
    columns: [
      wordsColumn('Message', (warning) => warning.message, 'wide wrapped'),
      wordsColumn('Code', (warning) => warning.code, 'medium quiet'),
      hasRanks && wordsColumn('Rank', whichRanks, 'quiet'),
      figureColumn('Times', (warning) => warning.count, formatCount),
    ],
  }));
}

/** @param {string} title @param {Record<string, string>} settings */
function settingsList(title, settings) {
  const pairs = Object.entries(settings);
  return pairs.length > 0 && html('details', {},
    html('summary', {}, title, html('small', {}, formatCount(pairs.length))),
    facts(pairs.map(([name, value]) => [labelText(name), html('code', {}, value)])));
}

/** @param {Model} model */
export function runSection(model) {
  const { run } = model;
  return section('run', 'Run', model.hasRanks ? `As recorded on rank ${run.rank}.` : '',
    warningsCard(model),
    card('', '',
      facts([
        ['Command', run.command && html('code', {}, run.command)],
        ['Started', run.start_time],
        ['Host', run.host],
        ['Process', run.pid?.toString()],
        ['Job', run.job],
        ['Fences', run.fence],
        ['Clock', run.clock],
      ]),
      settingsList('Environment', run.environment),
      settingsList('Declared by Kokkos and the program', run.metadata)));
}
