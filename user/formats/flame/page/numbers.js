// Numbers as people read them.

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
}

/**
 * @param {number} number
 * @param {string} one
 */
export function counted(number, one, many = `${one}s`) {
  return `${grouped(number)} ${number === 1 ? one : many}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function share(part, whole) {
  return whole ? part / whole : 0;
}

/**
 * Something, however little, never reads as nothing.
 * @param {number} fraction
 */
export function percent(fraction) {
  const text = (100 * fraction).toFixed(2);
  return fraction > 0 && Number(text) === 0 ? "<0.01%" : `${text}%`;
}

/**
 * A difference, with a sign unless it reads as nothing.
 * @param {number} difference
 * @param {(size: number) => string} format
 */
export function signed(difference, format) {
  const text = format(Math.abs(difference));
  return /[1-9]/.test(text) ? `${difference < 0 ? "−" : "+"}${text}` : text;
}

/**
 * A difference between two shares, in percentage points.
 * @param {number} difference
 */
export function points(difference) {
  return signed(difference, (size) => (100 * size).toFixed(2));
}

/**
 * @param {number} before
 * @param {number} after
 */
export function relativeChange(before, after) {
  if (!before && after) return "new";
  return signed(share(after - before, before), (size) => `${(100 * size).toFixed(1)}%`);
}
