// Reads the numbers that letters.h writes.

import { byId } from "./dom.js";

const DIGIT_BASE = 32;
const FIRST_DIGIT = "?".charCodeAt(0);

export class LetterReader {
  /** @param {string} id the element that holds the numbers */
  constructor(id) {
    this.letters = new TextEncoder().encode(byId(id).textContent ?? "");
    this.position = 0;
  }

  next() {
    const { letters } = this;
    for (let number = 0, scale = 1; this.position < letters.length; scale *= DIGIT_BASE) {
      const digit = letters[this.position++] - FIRST_DIGIT;
      if (digit < DIGIT_BASE) return number + digit * scale;
      number += (digit - DIGIT_BASE) * scale;
    }
    throw new Error("the page is cut short: some of its stacks are missing");
  }
}
