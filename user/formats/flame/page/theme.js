// Light or dark: the system's choice, until the reader makes another.

/**
 * @param {() => void} onChange
 * @returns {() => void} switches to the other theme
 */
export function followTheme(onChange) {
  const { classList } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (/** @type {boolean} */ isDark) => {
    classList.toggle("dark", isDark);
    onChange();
  };
  classList.toggle("dark", system.matches);
  system.addEventListener("change", () => setDark(system.matches));
  return () => setDark(!classList.contains("dark"));
}
