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
  const { about, starts, stackFrames } = profile.recording;
  const rows = emptyRows(profile);
  const lastCountedIn = new Int32Array(rows.length).fill(-1);
  for (const stack of stacks) {
    for (let i = starts[stack], last = starts[stack + 1] - 1; i <= last; i++) {
      const frame = stackFrames[i];
      if (lastCountedIn[frame] !== stack) profile.addWeight(rows[frame].total, stack);
      if (i === last) profile.addWeight(rows[frame].self, stack);
      lastCountedIn[frame] = stack;
    }
  }
  // A thread is no function, but samples that have no frames must be listed somewhere.
  return rows.filter(({ frame, self, total }) =>
    profile.size(frame.classIndex === about.labelClass ? self : total) > 0);
}

/**
 * Folded stacks do not say which frame is the thread. By custom it is the first.
 * @param {Profile} profile
 * @param {Iterable<number>} stacks
 */
export function threadRows(profile, stacks) {
  const { frames, starts, stackFrames } = profile.recording;
  const rows = emptyRows(profile);
  const hasThreads = frames.some(({ isThread }) => isThread);
  for (const stack of stacks) {
    const path = stackFrames.subarray(starts[stack], starts[stack + 1]);
    const thread = hasThreads ? path.find((frame) => frames[frame].isThread) : undefined;
    profile.addWeight(rows[thread ?? path[0]].total, stack);
  }
  return rows.filter(({ total }) => profile.size(total) > 0);
}
