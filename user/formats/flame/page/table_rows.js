// What the functions, or the threads, of some stacks weigh.

/** @import { Profile, Weight } from "./profile.js" */
/** @import { Frame } from "./recording.js" */
/** @typedef {{index: number, frame: Frame, self: Weight, total: Weight}} Row */

/**
 * @param {Profile} profile
 * @returns {Row[]}
 */
function emptyRows({ recording }) {
  return recording.frames.map((frame, index) => ({
    index, frame, self: { value: 0, baseline: 0 }, total: { value: 0, baseline: 0 },
  }));
}

/**
 * A function that calls itself counts once in each stack's total.
 * @param {Profile} profile
 * @param {Iterable<number>} stacks
 */
export function functionRows(profile, stacks) {
  const { about, starts, stackFrames, selfFrames } = profile.recording;
  const rows = emptyRows(profile);
  const lastCountedIn = new Int32Array(rows.length).fill(-1);
  for (const stack of stacks) {
    profile.addWeight(rows[selfFrames[stack]].self, stack);
    for (let i = starts[stack]; i < starts[stack + 1]; i++) {
      const frame = stackFrames[i];
      if (lastCountedIn[frame] !== stack) profile.addWeight(rows[frame].total, stack);
      lastCountedIn[frame] = stack;
    }
  }
  // A label is no function. It is listed for a system call, or for stacks that have no frames.
  return rows.filter(({ frame, self, total }) =>
    profile.size(frame.classIndex === about.labelClass ? self : total) > 0);
}

/**
 * @param {Profile} profile
 * @param {Iterable<number>} stacks
 */
export function threadRows(profile, stacks) {
  const { threads } = profile.recording;
  const rows = emptyRows(profile);
  for (const stack of stacks) profile.addWeight(rows[threads[stack]].total, stack);
  return rows.filter(({ total }) => profile.size(total) > 0);
}
