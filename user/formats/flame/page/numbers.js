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

/**
 * The twin of duration_scaled() in durations.c.
 * @param {number} nanoseconds
 */
export function duration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  let value = nanoseconds;
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const decimals = unit ? Number(value < 99.95) + Number(value < 9.995) : 0;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}
