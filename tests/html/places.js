// Sampling has no fake clock, so these put what it would find into a profile of scenes.c.

export const LONG_FILE = 'neighbour_list_builder_for_triclinic_boxes_impl.hpp';

/**
 * @param {string} name @param {number} line @param {number} ms
 * @param {Record<string, unknown>} more
 */
function hotspot(name, line, ms, more) {
  return {
    function: name, file: '/src/solver.cpp', line, module: 'app', category: 'program', path: [],
    kernel: null, samples: ms / 4, total_ns: 1e6 * ms, blocked_ns: 0, ...more,
  };
}

/** For the solver, on two threads. @param {any} profile */
export function addPlaces(profile) {
  const { run, kernels, tree, live, churn } = profile;
  Object.assign(run, { hotspots_hz: 250, openmp_threads: 2 });
  for (const row of [...kernels, ...tree].filter(({ name }) => name === 'spmv')) {
    Object.assign(row, {
      device: 'OpenMP', busy_ns: 6.6e8,
      site: { function: 'app::multiply(Matrix const&)', file: `/src/${LONG_FILE}`, line: 1207 },
    });
  }
  profile.hotspots = [
    hotspot('app::row_sum(int)', 31, 400, { kernel: 'spmv', path: ['solve'] }),
    hotspot('app::row_sum(int)', 31, 200, { kernel: 'spmv', path: ['solve', 'iteration'] }),
    hotspot('app::row_sum(int)', 33, 60, { kernel: 'spmv', file: `/src/${LONG_FILE}` }),
    hotspot('app::dot(int)', 52, 200, { kernel: 'dot', file: '/src/<b>.cpp' }),
    hotspot('app::Dump::write(int)', 80, 92,
      { category: 'io', callee: 'fwrite', blocked_ns: 4e7 }),
    hotspot('unlucky()', 7, 8, {}),
    hotspot('gomp_barrier_wait', 1, 900, { category: 'idle', during: 'other_thread' })];
  const place = { function: 'app::NeighbourList::rebuild(int)', file: `/src/${LONG_FILE}` };
  Object.assign(live[0], place, { line: 4321, label: 'a long label for a View '.repeat(6) });
  churn.push({
    space: 'Host', label: 'scratch', count: 20, bytes: 2048, repeats: 19, first_ns: 0,
    last_ns: 1, ...place, line: 99,
  });
}
