const EventEmitter = load('events'), { iterate } = load('internal/streams');

class Interface extends EventEmitter {
  #answer;

  constructor(input, output) {
    super();
    Object.assign(this, { input, output, closed: false });
    let rest = '';
    input.setEncoding('utf8').on('data', (text) => {
      const lines = (rest + text).split(/\r\n|\n|\r(?!$)/);
      rest = lines.pop();
      for (const line of lines) this.#take(line);
    }).on('end', () => {
      if (rest) this.#take(rest.replace(/\r$/, ''));
      this.close();
    });
  }

  #take(line) {
    const answer = this.#answer;
    this.#answer = undefined;
    if (answer) answer(line);
    else if (!this.closed) this.emit('line', line);
  }

  question(text, callback) {
    this.output?.write(text);
    this.#answer = callback;
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.input.pause();
    this.emit('close');
  }

  [Symbol.asyncIterator]() { return iterate(this, 'line', 'close'); }
}

module.exports = { Interface, createInterface: (options, output) => new Interface(options.input ?? options, options.output ?? output) };
