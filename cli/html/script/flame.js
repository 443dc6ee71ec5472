// The call tree as a flame graph that grows downwards. Frames too thin to see are bundled, so the
// number of elements does not depend on the size of the tree.
import { legend } from './chart.js';
import { button, card, chooser, fill, html, place, reveal, section } from './dom.js';
import { counted, formatCount, formatNs, formatShare, labelText, marked } from './format.js';
import { frameSearch } from './frame_search.js';
import { kernelShare, totalWithMargin } from './kernels.js';
import { plainName, sum } from './model.js';
/** @import { Model, TreeNode } from './model.js' */

/**
 * @typedef {{node: TreeNode, parent: Frame | null, depth: number, left: number, width: number}}
 *   Frame
 */

const THINNEST_FRAME = 0.004;
const WIDEST_BUNDLE = 0.125;
const THINNEST_MATCH = 0.05;
const DEEPEST_FRAME = 32;
const FRAME_REM = 1.75;

/** @param {TreeNode[]} nodes @returns {TreeNode} */
function sumOf(nodes) {
  const spanNs = sum(nodes, (node) => node.spanNs);
  return {
    name: plainName(`${formatCount(nodes.length)} smaller`), kind: 'bundle', children: nodes,
    calls: sum(nodes, (node) => node.calls), totalNs: spanNs, spanNs, selfNs: null, weightNs: null,
    estimate: nodes.some((node) => node.estimate) ? { calls: 0, marginNs: null } : null,
  };
}

/**
 * Where most of the run is outside every frame, the graph starts on the rest.
 * @param {TreeNode} root @returns {TreeNode[]}
 */
function firstTrail(root) {
  const covered = {
    ...sumOf(root.children), name: plainName('In kernels, regions and copies'), kind: 'covered',
  };
  return covered.spanNs < root.spanNs / 2 ? [{ ...root, children: [covered] }, covered] : [root];
}

/** @param {TreeNode} parent @param {number} viewNs */
function childrenToDraw(parent, viewNs) {
  const drawn = [];
  /** @type {TreeNode[][]} */
  const bundles = [];
  let bundledNs = Infinity;
  for (const child of parent.children) {
    if (child.spanNs >= THINNEST_FRAME * viewNs) {
      drawn.push(child);
    } else if (child.spanNs > 0) {
      if (bundledNs >= WIDEST_BUNDLE * viewNs) {
        bundles.push([]);
        bundledNs = 0;
      }
      bundles[bundles.length - 1].push(child);
      bundledNs += child.spanNs;
    }
  }
  return [...drawn, ...bundles.map((nodes) => (nodes.length === 1 ? nodes[0] : sumOf(nodes)))];
}

/** Level by level, from left to right. @param {TreeNode} top */
function layOutFrames(top) {
  /** @type {Frame[]} */
  const frames = [{ node: top, parent: null, depth: 0, left: 0, width: 1 }];
  for (const parent of frames) {
    const closed = parent.node.kind === 'bundle' || parent.width < THINNEST_FRAME;
    if (parent.depth === DEEPEST_FRAME || (closed && parent.depth > 0)) continue;
    let { left } = parent;
    for (const node of childrenToDraw(parent.node, top.spanNs)) {
      const width = node.spanNs / top.spanNs;
      frames.push({ node, parent, depth: parent.depth + 1, left, width });
      left += width;
    }
  }
  return frames;
}

/** @param {TreeNode} node @param {Model} model */
function describeFrame(node, model) {
  const time = (/** @type {number} */ ns) => marked(formatNs(ns), node.estimate);
  const share = marked(formatShare(node.totalNs, model.summedWallNs), node.estimate);
  // Self time is what the children leave, so it is an estimate if theirs is.
  const self = marked(formatNs(node.selfNs), [node, ...node.children].some((n) => n.estimate));
  return [
    node.totalNs === null ? 'never ended' : `${totalWithMargin(node)} (${share} of wall)`,
    node.kind !== 'run' && counted(node.calls, 'call'),
    node.selfNs !== null && node.children.length > 0 && `self ${self}`,
    node.gpuNs && `${formatNs(node.gpuNs)} on the GPU`,
    kernelShare(node) && `${kernelShare(node)} in kernels`,
    model.hasRanks && node.weightNs !== null && `most on a rank ${time(node.weightNs)}`,
  ].filter(Boolean).join(' · ');
}

/** @param {Frame[]} frames @param {Frame} from @param {string} key */
function frameToward(frames, from, key) {
  const level = frames.filter((frame) => frame.depth === from.depth);
  return {
    ArrowLeft: level[level.indexOf(from) - 1] ?? from,
    ArrowRight: level[level.indexOf(from) + 1] ?? from,
    ArrowUp: from.parent ?? from,
    ArrowDown: frames.find((frame) => frame.parent === from) ?? from,
  }[key];
}

/**
 * Down to the node's parent, or to the node itself if it would be thin there.
 * @param {TreeNode} node
 */
function trailShowing(node) {
  const isWide = node.spanNs > 0 && node.spanNs >= THINNEST_MATCH * (node.parent?.spanNs ?? 0);
  const trail = [];
  for (let at = isWide ? node.parent : node; at; at = at.parent) trail.push(at);
  return trail.reverse();
}

/** @param {Model} model */
export function flameSection(model) {
  const [root] = model.tree;
  if (!root.children.some((child) => child.spanNs > 0)) return null;
  /** From the root to the frame on top. */
  let trail = firstTrail(root);
  /** @type {Map<Frame, HTMLElement>} */
  let elements = new Map();

  const crumbs = html('nav', { class: 'crumbs', 'aria-label': 'Zoom' });
  const graph = html('div', { class: 'flame', role: 'group', 'aria-label': 'Flame graph' });
  const deeper = html('p', { class: 'empty' }, 'The tree goes deeper: zoom in on a low frame.');
  const readout = html('p', { class: 'frame-readout' });

  /** @param {TreeNode} node */
  function read(node) {
    fill(readout, html('b', {}, node.name.full), html('span', {}, describeFrame(node, model)));
  }

  /** @param {TreeNode[]} nodes */
  function zoomTo(nodes) {
    trail = nodes;
    draw();
    graph.querySelector('button')?.focus({ preventScroll: true });
    // A zoom makes the graph shorter, and what is left of it may lie above the screen.
    reveal(crumbs);
    reveal(graph.firstElementChild);
  }

  /** @param {TreeNode} node */
  function showMatch(node) {
    trail = trailShowing(node);
    draw();
    read(node);
    const element = [...elements].find(([frame]) => frame.node === node)?.[1];
    element?.classList.add('current');
    reveal(element);
  }

  function zoomOut() {
    zoomTo(trail.slice(0, Math.max(trail.length - 1, 1)));
  }

  /** @param {Frame} frame @returns {TreeNode[]} */
  function trailTo({ parent, node }) {
    return parent ? [...trailTo(parent), node] : trail;
  }

  /** @param {Frame} frame */
  function frameElement(frame) {
    const { node, depth, left, width } = frame;
    const element = button({
      class: `frame kind-${node.kind} ${search.styleOf(node)}`,
      tabindex: depth ? -1 : 0,
      'aria-label': `${node.name.brief}: ${describeFrame(node, model)}`,
    }, () => (depth ? zoomTo(trailTo(frame)) : zoomOut()),
    html('span', {}, depth ? labelText(node.title ?? node.name.brief) : node.name.brief,
      html('small', {}, marked(formatNs(node.totalNs), node.estimate))));
    element.style.top = `${depth * FRAME_REM}rem`;
    element.addEventListener('pointermove', () => read(node));
    element.addEventListener('focus', () => read(node));
    element.addEventListener('keydown', (event) => {
      const target = frameToward([...elements.keys()], frame, event.key);
      if (event.key === 'Escape') zoomOut();
      if (!target) return;
      event.preventDefault();
      elements.get(target)?.focus();
    });
    return place(element, { left, width });
  }

  function draw() {
    const top = trail[trail.length - 1];
    const frames = layOutFrames(top);
    elements = new Map(frames.map((frame) => [frame, frameElement(frame)]));
    fill(graph, ...elements.values());
    graph.style.height = `${(frames[frames.length - 1].depth + 1) * FRAME_REM}rem`;
    deeper.hidden =
      !frames.some(({ depth, node }) => depth === DEEPEST_FRAME && node.children.length > 0);
    fill(crumbs, ...trail.map((node, index) =>
      button({}, () => zoomTo(trail.slice(0, index + 1)), node.name.brief)));
    read(top);
  }

  /** @param {TreeNode[]} tree */
  function showTree(tree) {
    trail = firstTrail(tree[0]);
    search.lookIn(tree);
    draw();
  }

  const { unfoldedTree } = model;
  const search = frameSearch(model, {
    redraw: draw, showMatch, unfold: () => folding?.querySelectorAll('button')[1].click(),
  });
  const folding = unfoldedTree && chooser('Numbered labels', [
    { title: 'Families', choose: () => showTree(model.tree) },
    { title: 'Every label', choose: () => showTree(unfoldedTree) },
  ]);
  draw();
  const width = `Width is ${model.gpu.hasRecords ? 'the host’s ' : ''}time` +
    (model.hasRanks ? ', summed over the ranks' : '');
  return section('tree', 'Call tree',
    `${width}. Click a frame to zoom, or use the arrow keys, Enter and Escape.`,
    card('', '', html('div', { class: 'tools' }, folding, ...search.elements), crumbs, graph,
      deeper, readout,
      legend(['region', 'for', 'reduce', 'scan', 'single', 'copy', 'fence']
        .filter((kind) => model.tree.some((node) => node.kind === kind))
        .map((kind) => [`kind-${kind}`, kind]))));
}
