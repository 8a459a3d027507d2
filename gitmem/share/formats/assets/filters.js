// The chosen filters. They live in the address, so a view can be shared, and Back undoes a choice.

class Filters {
  #values = new URLSearchParams(location.hash.slice(1));
  #isTyping = false;
  #onChange;

  /** `onChange` gets true if the user went back or forward, and false for a new choice. */
  constructor(onChange) {
    this.#onChange = onChange;
    addEventListener("popstate", () => {
      this.#values = new URLSearchParams(location.hash.slice(1));
      this.#isTyping = false;
      onChange(true);
    });
  }

  get(name) {
    return this.#values.get(name) ?? "";
  }

  set(name, value) {
    this.#choose(this.#with(name, value));
  }

  toggle(name, value) {
    this.set(name, this.get(name) === value ? "" : value);
  }

  /** Drop every filter, and set the given ones. */
  reset(values = {}) {
    this.#choose(new URLSearchParams(values));
  }

  /** Set the search text. All keystrokes up to `finishTyping` share one history entry. */
  type(text) {
    this.#values = this.#with("q", text);
    this.#writeAddress(this.#isTyping ? "replaceState" : "pushState");
    this.#isTyping = true;
    this.#onChange(false);
  }

  finishTyping() {
    if (this.#isTyping) this.#writeAddress("replaceState");
    this.#isTyping = false;
  }

  #with(name, value) {
    const values = new URLSearchParams(this.#values);
    if (value) values.set(name, value);
    else values.delete(name);
    return values;
  }

  #choose(values) {
    this.finishTyping();
    if (`${values}` !== `${this.#values}`) {
      this.#values = values;
      this.#writeAddress("pushState");
    }
    this.#onChange(false);
  }

  #writeAddress(method) {
    try {
      history[method](null, "", `#${this.#values}`);
    } catch (error) {
      // Safari refuses if a key repeats for long. `finishTyping` writes the address again.
      if (error.name !== "SecurityError") throw error;
    }
  }
}
