// The page as a reader uses it. scenes.c has the runs, whose times are exact.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import {
  assertText, cardNamed, closeBrowser, column, edited, onPage, press, record,
} from './harness.js';
/** @import { Page } from 'playwright-core' */

const FILL = 'app::Fill<View<double*>,3>';
const solver = record(['solver']);

/** Each frame's name, and its width in percent of the graph. @param {Page} page */
async function frameWidths(page) {
  return Object.fromEntries(await page.locator('.frame').evaluateAll((frames) =>
    frames.map((frame) => [frame.firstChild?.firstChild?.textContent,
      Math.round(100 * frame.clientWidth / frames[0].clientWidth)])));
}

/** @param {Page} page */
function sidewaysOverflow(page) {
  return page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
}

describe('the page', () => {
  after(closeBrowser);

  it('opens with the headline, the findings and memory', () => onPage([solver], async (page) => {
    await assertText(page.locator('.tiles'),
      /Wall time 1\.00 s .*In kernels 900 ms 90\.0% of wall Launches 301 of 3 kernels.* 8\.00 MiB/);
    await assertText(page.locator('.time-bar'), /spmv 60\.0% dot 20\.0% .* outside kernels 10\.0%/);
    await assertText(page.locator('.finding'), /2\.00 MiB in 1 allocation was never freed/);
    assert.equal(await page.locator('.caveat, .alarm, #ranks').count(), 0);

    const holders = cardNamed(page, 'Held at the Host peak');
    assert.deepEqual(await column(holders, 'Label'), ['matrix', 'forgotten']);
    assert.deepEqual(await column(holders, 'Share'), ['75.0%', '25.0%']);
    assert.deepEqual(await column(cardNamed(page, 'Leaks'), 'Label'), ['forgotten']);
    await page.locator('#memory .plot').press('End');
    await assertText(page.locator('#memory .readout'), /At 1\.00 s: Kokkos 2\.00 MiB/);
  }));

  const MARKUP = '<img src=x onerror=alert(1)>';
  const mpiRank = (/** @type {number} */ rank, /** @type {string[]} */ ...more) =>
    record(['mpi', rank ? '700' : '100', MARKUP, ...more], { PMI_RANK: `${rank}`, PMI_SIZE: '2' });

  it('shows who waits in MPI', () => onPage([mpiRank(0), mpiRank(1)], async (page) => {
    await assertText(page.locator('.time-bar'), /even 20\.0% MPI 40\.0% host 40\.0%/);
    await assertText(page.locator('.finding').first(), /Rank 1 spends 900 ms outside MPI/);
    await assertText(page.locator('#overview'), /load balance 66\.7%/);
    const calls = page.locator('#mpi');
    assert.deepEqual(await column(calls, 'Call'), ['MPI_Barrier', 'MPI_Send']);
    assert.deepEqual(await column(calls, 'Region'), [`solve › ${MARKUP}`, 'solve']);
    assert.deepEqual(await column(calls, 'Most'), ['650 ms', '50.0 ms']);
    assert.deepEqual(await column(calls, 'Size'), ['', '16.0 KiB']);
    assert.deepEqual(await column(cardNamed(page, 'All ranks'), 'In MPI'), ['700 ms', '100 ms']);
    await page.setViewportSize({ width: 390, height: 600 });
    assert.equal(await sidewaysOverflow(page), 0);
  }));

  it('names the rank that aborted', () => onPage([mpiRank(0), mpiRank(1, 'abort')], (page) =>
    assertText(page.locator('.alarm'), /MPI_Abort was called with code 7 on rank 1/)));

  it('sorts, searches and opens kernels', () => onPage([solver], async (page) => {
    const kernels = page.locator('#kernels');
    assert.deepEqual(await column(kernels, 'Total'), ['600 ms', '200 ms', '100 ms']);
    await press(kernels, 'Calls');
    assert.deepEqual(await column(kernels, 'Name'), ['dot', 'spmv', FILL]);
    await press(kernels, /^Calls/);
    assert.deepEqual(await column(kernels, 'Calls'), ['1', '100', '200']);
    await press(kernels, 'Name');
    assert.deepEqual(await column(kernels, 'Name'), [FILL, 'dot', 'spmv']);

    const search = kernels.getByRole('searchbox');
    await search.fill('layoutright FILL');
    assert.deepEqual(await column(kernels, 'Name'), [FILL]);
    await press(kernels, FILL);
    await assertText(kernels.locator('.full-name'), /^app::Fill<.*Kokkos::HostSpace>, 3>$/);
    await search.fill('.*');
    await assertText(kernels.locator('footer'), /No kernels match/);

    await search.fill('spmv');
    await kernels.getByRole('button', { name: 'spmv' }).press('Enter');
    await kernels.locator('.plot').focus();
    await assertText(kernels.locator('.readout'), /^75 calls took 3\.93 ms to 4\.19 ms$/);
    await page.keyboard.press('ArrowRight');
    await assertText(kernels.locator('.readout'), /^25 calls took 11\.5 ms to 12\.6 ms$/);

    await press(kernels, /^Regions/);
    assert.deepEqual(await column(kernels, 'Name'), ['solve', 'iteration', 'assemble']);
    await assertText(page.locator(':focus'), /^Regions/);
  }));

  it('zooms the flame graph by pointer and by keys', () => onPage([solver], async (page) => {
    const whole =
      { 'Whole run': 100, solve: 80, assemble: 10, iteration: 80, [FILL]: 10, spmv: 60, dot: 20 };
    assert.deepEqual(await frameWidths(page), whole);
    await press(page.locator('.flame'), /^iteration:/);
    assert.deepEqual(await frameWidths(page), { iteration: 100, spmv: 75, dot: 25 });
    assert.deepEqual(await page.locator('.crumbs button').allTextContents(),
      ['Whole run', 'solve', 'iteration']);

    for (const key of ['ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    assert.deepEqual(await frameWidths(page), { dot: 100 });
    await assertText(page.locator('.frame-readout'), /^dot 200 ms \(20\.0% of wall\) · 200 calls$/);
    await page.keyboard.press('Escape');
    assert.equal((await frameWidths(page)).iteration, 100);
    await press(page.locator('.crumbs'), /Whole run/);
    assert.deepEqual(await frameWidths(page), whole);

    await page.getByLabel('Highlight frames').fill('spmv');
    await assertText(page.locator('.frame.match'), /^spmv/);
  }));

  it('follows the theme, and fits a phone', () => onPage([solver], async (page) => {
    const isDark = () => page.evaluate(() =>
      Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 128);
    assert.equal(await isDark(), false);
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.getByLabel('Switch to the light theme').waitFor();
    assert.equal(await isDark(), true);
    await page.reload();
    assert.equal(await isDark(), true);
    await press(page, 'Switch to the light theme');
    assert.equal(await isDark(), false);

    await page.setViewportSize({ width: 360, height: 700 });
    await press(page.locator('#kernels'), FILL);
    assert.equal(await sidewaysOverflow(page), 0);
  }));

  it('keeps labels as text', () => {
    const plain = ['</script><script>alert(1)</script>', '<!--<script>', '__proto__', 'constructor',
      '<img src=x onerror=alert(1)>', '"\'&amp;\\', '@DATA@ ${x}', 'Größe 温度 🚀'];
    const unprintable =
      { 'a\u2028b': 'a\\u2028b', 'a\u202eb': 'a\\u202eb', 'a\n\x1b': 'a\\n\\x1b' };
    const shown = [...plain, ...Object.values(unprintable)].sort();
    const title = '</title><b>x';
    const profile = record(['labels', ...plain, ...Object.keys(unprintable)], { KP_LABEL: title });
    return onPage([profile], async (page) => {
      assert.deepEqual((await column(page.locator('#kernels'), 'Name')).sort(), shown);
      const declared = page.locator('details').last().locator('dt');
      assert.deepEqual((await declared.allTextContents()).sort(), shown);
      assert.equal(await page.locator('h1').innerText(), title);
      assert.equal(await page.title(), `${title} · kp profile`);
      assert.equal(await page.locator('img, main script').count(), 0);
      await page.getByLabel('Search kernels').fill('__proto__');
      assert.deepEqual(await column(page.locator('#kernels'), 'Name'), ['__proto__']);
      await press(page.locator('.flame'), /^<\/script>/);
      assert.deepEqual(await frameWidths(page), { [plain[0]]: 100 });
    });
  });

  it('names a template function without its types, and keeps them for the tooltip', () => {
    const whole = 'View<int*> app::Pool<double>::grow<int>(int)';
    const profile = edited(solver, ({ live }) => {
      Object.assign(live[0], { function: whole, file: '/src/pool.h', line: 7 });
    });
    return onPage([profile], async (page) => {
      const leaks = cardNamed(page, 'Leaks');
      assert.deepEqual(await column(leaks, 'Source'),
        ['pool.h:7 in app::Pool::grow(...)']);
      assert.equal(await leaks.getByTitle(`/src/pool.h:7 in ${whole}`).count(), 1);
    });
  });

  it('orders merged kernels by the slowest rank, and shows the spread', () => {
    const ranks = ['20', '20', '500', '20'].map((ms, rank) =>
      record(['rank', ms], { PMI_RANK: String(rank), PMI_SIZE: '5' }));
    return onPage(ranks, async (page) => {
      const kernels = page.locator('#kernels');
      assert.deepEqual(await column(kernels, 'Name'), ['uneven', 'even']);
      assert.deepEqual(await column(kernels, 'Slowest rank'), ['500 ms', '200 ms']);
      assert.deepEqual(await column(kernels, 'Total'), ['560 ms', '800 ms']);
      assert.deepEqual(await column(kernels, 'Of wall'), ['14.0%', '20.0%']);
      await assertText(page.locator('#overview'), /covers 4 of 5 ranks.*Rank 2 spends 700 ms/);
      assert.deepEqual(await column(cardNamed(page, 'Uneven kernels'), 'Excess'),
        ['360 ms', '0 ns']);
      assert.deepEqual(await column(cardNamed(page, 'All ranks'), 'Rank'), ['2', '0', '1', '3']);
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
    const ranks = Array.from({ length: 300 }, (_, rank) =>
      edited(rank === 298 ? slow : usual, (profile) => {
        Object.assign(profile.run, { rank, world_size: 300 });
        profile.ranks[0].rank = rank;
      }));
    return onPage(ranks, async (page) => {
      await cardNamed(page, 'By rank').locator('.plot').press('End');
      await assertText(cardNamed(page, 'By rank'), /297–299: from 220 ms to 700 ms on rank 298/);
    });
  });

  it('marks estimates, and nothing else', () => {
    const sampled = edited(solver, (profile) => {
      profile.run.sample = 10;
      for (const row of [...profile.kernels, ...profile.tree]) {
        if (row.name !== 'spmv') continue;
        Object.assign(row, { estimated: true, estimated_calls: 90, margin_ns: 5e6 });
      }
    });
    return onPage([sampled], async (page) => {
      const kernels = page.locator('#kernels');
      assert.deepEqual(await column(kernels, 'Total'), ['≈600 ms', '200 ms', '100 ms']);
      assert.deepEqual(await column(kernels, 'Of wall'), ['≈60.0%', '20.0%', '10.0%']);
      await press(kernels, 'spmv');
      await assertText(kernels.locator('.detail'), /Not timed 90 Total ≈600 ms ± 5\.00 ms/);
      await assertText(page.locator('.flame'), /spmv ?≈600 ms dot ?200 ms/);
      await assertText(page.locator('#overview'), /Sampled.*≈900 ms.*spmv ≈60\.0% dot 20\.0%/);
    });
  });

  it('marks the self time of a region around sampled kernels', () => onPage(
    [record(['solver'], { KP_SAMPLE: '20' })], async (page) => {
      const region = page.locator('.flame').getByRole('button', { name: /^iteration/ });
      assert.match(await region.getAttribute('aria-label') ?? '', /^iteration: 800 ms .* self ≈/);
    }));

  it('words its caveats as the summary does', () => onPage(
    [record(['solver'], { KP_SAMPLE: '20', KP_FILTER: 'spmv', KP_FENCE: 'always' })],
    async (page) => {
      await assertText(page.getByLabel('Caveats'),
        /^Sampled One launch in 20 .* marked ≈ .* ± half .* Filtered KP_FILTER left out 201 /);
      await assertText(page.locator('.aside'), /^Fences KP_FENCE=always: the tool caused/);
    }));

  it('reaches each of 10,000 kernels', () => onPage([record(['many'])], async (page) => {
    const kernels = page.locator('#kernels');
    assert.ok(await page.locator('*').count() < 2000);
    await press(kernels, 'Next');
    await assertText(kernels.locator('footer'), /13–24 of 10,000 kernels/);
    assert.equal((await column(kernels, 'Name'))[0], 'kernel 09988');
    await kernels.getByRole('searchbox').fill('04242');
    assert.deepEqual(await column(kernels, 'Name'), ['kernel 04242']);

    await page.getByLabel('Highlight frames').fill('04242');
    for (let zooms = 0; zooms < 2; zooms++) await page.locator('.above-match').last().click();
    assert.match(await page.locator('.frame.match').getAttribute('aria-label') ?? '',
      /^kernel 04242: 104 µs/);
  }));

  it('says how a run died', () => onPage([record(['crash'], { KP_FENCE: 'never' })],
    async (page) => {
      await assertText(page.locator('.alarm'), /SIGTERM .* In flight: solve > doomed/);
      await assertText(page.locator('#overview'), /Launch times/);
      assert.deepEqual(await column(cardNamed(page, 'Still live'), 'Label'), ['in use']);
      assert.equal(await cardNamed(page, 'Leaks').count(), 0);
    }));

  it('says that an empty run is empty', () => onPage([record(['empty'])], async (page) => {
    await assertText(page.locator('#overview'), /No kernel was launched/);
    assert.equal(await page.locator('#kernels, #tree, #memory').count(), 0);
  }));
});
