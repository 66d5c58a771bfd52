/**
 * Keeps the values last used.
 * @template Value
 */
export class Cache {
  /** @type {Map<string, Value>} */
  #values = new Map();

  /** @param {() => number} capacity */
  constructor(capacity) {
    this.capacity = capacity;
  }

  /** @param {string} key */
  get(key) {
    const value = this.#values.get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }

  /** @param {(value: Value) => boolean} suits */
  findLast(suits) {
    return [...this.#values.values()].findLast(suits);
  }

  /** @param {string} key @param {Value} value */
  set(key, value) {
    this.#values.delete(key);
    this.#values.set(key, value);
    for (const oldest of this.#values.keys()) {
      if (this.#values.size <= this.capacity()) break;
      this.#values.delete(oldest);
    }
  }
}
