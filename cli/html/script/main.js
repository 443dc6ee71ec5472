// Puts the page together.
import { button, fill, html } from './dom.js';
import { flameSection } from './flame.js';
import { visible } from './format.js';
import { gpuSection } from './gpu.js';
import { hotspotsSection } from './hotspots.js';
import { kernelsSection } from './kernels.js';
import { memorySection } from './memory.js';
import { unpack } from './model.js';
import { mpiSection } from './mpi.js';
import { outsideSection } from './outside.js';
import { overviewSection, runTitle } from './overview.js';
import { ranksSection } from './ranks.js';
import { runSection } from './run.js';
import { spanDetails } from './table.js';

/** The theme follows the system's, and the button changes it until that does. */
function themeButton() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { classList } = document.documentElement;
  const element = button({ class: 'theme' }, () => setDark(!classList.contains('dark')));
  /** @param {boolean} dark */
  function setDark(dark) {
    classList.toggle('dark', dark);
    fill(element, dark ? 'Light' : 'Dark');
    element.setAttribute('aria-label', `Switch to the ${dark ? 'light' : 'dark'} theme`);
  }
  system.addEventListener('change', () => setDark(system.matches));
  setDark(system.matches);
  return element;
}

/** Stands in for the links where they do not fit. @param {HTMLElement[]} sections */
function sectionMenu(sections) {
  const menu = html('select', { 'aria-label': 'Go to a section' },
    html('option', { hidden: '' }, 'Go to…'),
    ...sections.map((each) => html('option', {}, each.getAttribute('aria-label'))));
  menu.addEventListener('change', () => {
    sections[menu.selectedIndex - 1]?.scrollIntoView();
    menu.selectedIndex = 0;
  });
  return menu;
}

function showPage() {
  const model = unpack(JSON.parse(document.getElementById('data')?.textContent ?? ''));
  const sections = [overviewSection, gpuSection, hotspotsSection, kernelsSection, mpiSection,
    flameSection, ranksSection, memorySection, outsideSection, runSection]
    .map((build) => build(model)).filter((each) => each !== null);
  const links = sections.map((each) =>
    html('a', { href: `#${each.id}` }, each.getAttribute('aria-label')));
  document.title = `${visible(runTitle(model))} · kp profile`;
  fill(document.body,
    html('header', { class: 'masthead' }, html('div', {},
      html('b', {}, 'kp'), html('nav', { 'aria-label': 'Sections' }, ...links),
      sectionMenu(sections), themeButton())),
    html('main', {}, ...sections),
    html('footer', {}, `Made by kp ${model.version}. This file is complete, and works offline.`));
  addEventListener('resize', () => spanDetails(document.body));
}

showPage();
