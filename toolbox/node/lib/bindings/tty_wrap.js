'use strict';
const { c } = require('native');
const { DescriptorStream } = require('../internal/streams');

const TIOCGWINSZ = 0x5413;
const TCSADRAIN = 1;
const [INPUT_FLAGS, LOCAL_FLAGS, TERMIOS_WORDS] = [0, 3, 16];
const ICRNL = 0o400;
const [ISIG, ICANON, ECHO] = [1, 2, 8];

class TTY extends DescriptorStream {
  #usualModes;

  constructor(fd) {
    super('TTYWRAP');
    this.open(fd);
  }

  getWindowSize(size) {
    const fields = new Uint16Array(4);
    const error = c.ioctl(this.fd, TIOCGWINSZ, fields);
    [size[1], size[0]] = fields;
    return error;
  }

  setRawMode(isRaw) {
    if (this.#usualModes === undefined) {
      this.#usualModes = new Uint32Array(TERMIOS_WORDS);
      c.tcgetattr(this.fd, this.#usualModes);
    }
    const modes = this.#usualModes.slice();
    if (isRaw) modes[INPUT_FLAGS] &= ~ICRNL;
    if (isRaw) modes[LOCAL_FLAGS] &= ~(ISIG | ICANON | ECHO);
    return c.tcsetattr(this.fd, TCSADRAIN, modes);
  }
}

module.exports = { TTY, isTTY: (fd) => c.isatty(fd) === 1 };
