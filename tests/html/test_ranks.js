// The page of a job.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import {
  assertText, cardNamed, column, edited, job, merged, onPage, press, record,
} from './harness.js';
/** @import { Page } from 'playwright-core' */

/** @param {Page} page */
function heatRows(page) {
  return page.locator('.heat-row > span').allTextContents();
}

/** What the heat map reads after each of these keys. @param {Page} page @param {string[]} keys */
async function heatReadings(page, keys) {
  const readings = [];
  for (const key of keys) {
    await page.locator('.heat').press(key);
    readings.push((await page.locator('.heat + .readout').innerText()).replace(/ \(\S*\),/, ','));
  }
  return readings;
}

export function rankTests() {
  const MARKUP = '<img src=x onerror=alert(1)>';
  const mpiRank = (/** @type {number} */ rank, /** @type {string[]} */ ...more) =>
    record(['mpi', rank ? '700' : '100', MARKUP, ...more], { PMI_RANK: `${rank}`, PMI_SIZE: '2' });

  it('shows who waits in MPI', () => onPage([mpiRank(0), mpiRank(1)], async (page) => {
    await assertText(page.locator('.tiles'), /kernels 200 ms 20\.0% .* MPI 400 ms 40\.0% of wall/);
    const ranking = page.locator('.ranking');
    assert.deepEqual(await column(ranking, 'Name'), [MARKUP, 'MPI_Barrier', 'even', 'MPI_Send']);
    assert.deepEqual(await column(ranking, 'Mean'), ['400 ms', '350 ms', '200 ms', '50.0 ms']);
    await assertText(page.locator('.finding', { hasText: /^imbalance/ }),
      /Rank 1 spends 900 ms outside MPI/);
    await assertText(page.locator('#overview'), /load balance 66\.7%/);
    const calls = page.locator('#mpi');
    assert.deepEqual(await column(calls, 'Call'), ['MPI_Barrier', 'MPI_Send']);
    assert.deepEqual(await column(calls, 'Region'), [`solve › ${MARKUP}`, 'solve']);
    assert.deepEqual(await column(calls, 'Most'), ['650 ms', '50.0 ms']);
    assert.deepEqual(await column(calls, 'Size'), ['', '16.0 KiB']);
    assert.deepEqual(await column(cardNamed(page, 'All ranks'), 'In MPI'), ['700 ms', '100 ms']);
  }));

  it('names the rank that aborted', () => onPage([mpiRank(0), mpiRank(1, 'abort')], (page) =>
    assertText(page.locator('.alarm'), /MPI_Abort was called with code 7 on rank 1/)));

  it('orders merged kernels by the most on a rank, and shows the spread', () => {
    const ranks = ['20', '20', '500', '20'].map((ms, rank) =>
      record(['rank', ms], { PMI_RANK: String(rank), PMI_SIZE: '5' }));
    return onPage(ranks, async (page) => {
      const kernels = page.locator('#kernels');
      assert.deepEqual(await column(kernels, 'Name'), ['uneven', 'even']);
      assert.deepEqual(await column(kernels, 'Most on a rank'), ['500 ms', '200 ms']);
      assert.deepEqual(await column(kernels, 'Total'), ['560 ms', '800 ms']);
      assert.deepEqual(await column(kernels, 'Of wall'), ['14.0%', '20.0%']);
      await assertText(page.locator('#overview'), /covers 4 of 5 ranks.*Rank 2 spends 700 ms/);
      assert.deepEqual(await column(cardNamed(page, 'Uneven kernels'), 'Excess'),
        ['360 ms', '0 ns']);
      assert.deepEqual(await column(cardNamed(page, 'All ranks'), 'Rank'), ['2', '0', '1', '3']);
      await press(kernels, 'uneven');
      await assertText(kernels.locator('.detail'), /Most on a rank 500 ms on rank 2/);
      assert.doesNotMatch(await page.locator('body').innerText(), /slowest|fastest/i);
      await press(cardNamed(page, 'By rank'), 'Wall');
      await assertText(cardNamed(page, 'By rank'), /mean, 1\.00 s/);
    });
  });

  it('joins the GPUs of ranks that have one each, and lists them', async () => {
    const recorded = record(['rank', '20']);
    const onGpus = (/** @type {number} */ gpusPerRank) => [0, 1, 2].map((rank) =>
      edited(recorded, ({ run, kernels, tree }) => {
        Object.assign(run, { rank, world_size: 3 });
        for (const row of [...kernels, ...tree].filter(({ device }) => device)) {
          const own = row.name === kernels[0].name ? 0 : gpusPerRank - 1;
          row.device = `Cuda:${gpusPerRank * rank + own}`;
        }
      }));
    await onPage(onGpus(1), async (page) => {
      assert.deepEqual(await column(cardNamed(page, 'Uneven kernels'), 'Ranks'), ['3', '3']);
      assert.deepEqual(await column(cardNamed(page, 'All ranks'), 'Device'),
        ['Cuda:0', 'Cuda:1', 'Cuda:2']);
    });
    await onPage(onGpus(2), (page) => assertText(page.locator('.chips'), /2 more devices/));
  });

  it('shows the one slow rank among hundreds', () => {
    const [usual, slow] = ['20', '500'].map((ms) => record(['rank', ms]));
    const ranks = job(300, (rank) => (rank === 298 ? slow : usual));
    return onPage(ranks, async (page) => {
      await cardNamed(page, 'By rank').locator('.plot').press('End');
      await assertText(cardNamed(page, 'By rank'), /297–299: from 220 ms to 700 ms on rank 298/);
    });
  });

  it('has the largest kernel in the time bar', () => {
    // Each of six kernels takes long on one rank, and the largest takes less on all.
    const recorded = record(['rank', '300']);
    const own = (/** @type {number} */ rank) => edited(recorded, ({ kernels, tree }) => {
      for (const row of [...kernels, ...tree]) {
        if (row.name === 'uneven') row.name = `only ${'abcdef'[rank]}`;
      }
    });
    return onPage(job(6, own), async (page) => {
      const titles = await page.locator('.time-bar i').evaluateAll((slices) =>
        slices.map((slice) => slice.getAttribute('title')));
      assert.deepEqual(titles.filter((title) => !title?.startsWith('after')).slice(0, 2),
        ['even 20.0%', 'only a 5.0%']);
    });
  });

  it('maps each rank against kernels and MPI calls', () => onPage([mpiRank(1), mpiRank(0)],
    async (page) => {
      assert.deepEqual(await heatRows(page),
        ['MPI_Barrier', 'even', 'MPI_Send', 'Host code', 'Rank']);
      assert.deepEqual(await heatReadings(page, ['Home', 'ArrowRight', 'ArrowDown']), [
        'MPI_Barrier: 650 ms on rank 0, median 350 ms',
        'MPI_Barrier: 50.0 ms on rank 1, median 350 ms', 'even: 200 ms on rank 1, median 200 ms']);
    }));

  it('maps only the sums of ranks that were merged earlier', async () => {
    await onPage([merged([mpiRank(0), mpiRank(1)])], async (page) => {
      await assertText(cardNamed(page, 'Heat map'), /merged profile keeps only these sums/);
      assert.deepEqual(await heatRows(page), ['All kernels', 'All MPI calls', 'Host code', 'Rank']);
    });
    const recorded = record(['rank', '500']);
    const ranks = job(3, () => recorded);
    await onPage([merged(ranks.slice(0, 2)), ranks[2]], async (page) => {
      assert.deepEqual(await heatReadings(page, ['Home', 'End']),
        ['uneven: not kept for rank 0', 'uneven: 500 ms on rank 2, median 500 ms']);
    });
  });

  it('maps a family of short kernels by its sum', () => {
    const labels = Array.from({ length: 200 }, (_, index) => `step ${index}`);
    const ranks = [labels, labels.slice(0, 20)].map((own) => record(['labels', ...own]));
    return onPage(job(2, (rank) => ranks[rank]), async (page) => {
      const readings = await heatReadings(page, ['Home', 'End']);
      assert.match(readings.join(), /^step N.* 2\.00 s on rank 0,.*step N.* 200 ms on rank 1,/);
    });
  });

  it('does not take a row that it has not kept for one of no time', () => {
    const labels = Array.from({ length: 130 }, (_, index) => 'k'.repeat(index + 1));
    const ranks = [record(['labels', ...labels]), record(['rank', '500'])];
    return onPage(job(2, (rank) => ranks[rank]), async (page) => {
      await page.locator('.heat-strip').first().click({ position: { x: 5, y: 5 } });
      await assertText(page.locator('.heat + .readout'), /^uneven: not kept for rank 0$/);
    });
  });

  it('says first that its files are of several runs', () => {
    const runs = [record(['rank', '20']), record(['rank', '500'])];
    return onPage(runs, (page) =>
      assertText(page.locator('.notice').first(), /^Runs .*2 .*runs.*kp compare/));
  });
}
