// Keeps results until what they were made from changes.

export class Memo {
  constructor() {
    /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
    this.kept = new Map();
  }

  /**
   * @template Result
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Result} compute
   */
  get(name, inputs, compute) {
    let kept = this.kept.get(name);
    if (!kept?.inputs.every((input, index) => input === inputs[index])) {
      this.kept.set(name, (kept = { inputs, result: compute() }));
    }
    return /** @type {Result} */ (kept.result);
  }
}
