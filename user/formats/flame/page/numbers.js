// Numbers as people read them.

const GROUPED = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function grouped(number) {
  return GROUPED.format(number);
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
 * A difference between two shares, in percentage points.
 * @param {number} difference
 */
export function points(difference) {
  const text = Math.abs(100 * difference).toFixed(2);
  if (Number(text) === 0) return text;
  return `${difference < 0 ? "−" : "+"}${text}`;
}
