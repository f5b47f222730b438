// On Cloudflare's workerd, each timer and each piece of I/O belongs to the request during which it was made, and dies
// with it. One Go module serves all requests, and runs on whichever of them woke it last. So there it must not count on
// a timer of its own, and the user's functions are handed back to a request of the shell that they belong to.

export const onWorkerd = globalThis.navigator?.userAgent === "Cloudflare-Workers";

type Task = () => void;

/** Runs tasks in the request that made it: a promise's continuation returns to that. */
class Clerk {
  private tasks: Task[] = [];
  private wake: Task = () => undefined;
  private left = false;

  constructor() {
    void this.serve();
  }

  private async serve(): Promise<void> {
    while (!this.left) {
      await new Promise<void>((resolve) => (this.wake = resolve));
      this.work();
    }
  }

  private work(): void {
    for (const task of this.tasks.splice(0)) task();
  }

  post(task: Task): void {
    this.tasks.push(task);
    this.wake();
  }

  leave(): void {
    this.left = true;
    this.work();
    this.wake();
  }
}

/** Where the functions of one shell and its forks are called. It has a clerk for each call that is waiting. */
export class Desk {
  private readonly clerks: Clerk[] = [];

  post(task: Task): void {
    const oldest = this.clerks[0];
    if (oldest) oldest.post(task);
    else task();
  }

  /** Lends the calling request to the desk and to the timers, until the function that it returns is called. */
  attend(): Task {
    if (!onWorkerd) {
      const keepAlive = setInterval(() => undefined, longestDelayMs);
      return () => clearInterval(keepAlive);
    }
    const clerk = new Clerk();
    this.clerks.push(clerk);
    const watch = setInterval(fireDueTimers, watchMs);
    return () => {
      clearInterval(watch);
      this.clerks.splice(this.clerks.indexOf(clerk), 1);
      clerk.leave();
    };
  }
}

const longestDelayMs = 2 ** 31 - 1;
const watchMs = 20;

interface Timer {
  due: number;
  callback: Task;
}

const timers = new Set<Timer>();

function fire(timer: Timer): void {
  if (timers.delete(timer)) timer.callback();
}

function fireDueTimers(): void {
  for (const timer of [...timers]) {
    if (timer.due <= performance.now()) fire(timer);
  }
}

const sharedTimers = {
  setTimeout(callback: Task, ms: number): Timer {
    const timer = { due: performance.now() + ms, callback };
    timers.add(timer);
    if (ms < watchMs) setTimeout(() => fire(timer), ms); // sooner than the watch, if this request lasts
    return timer;
  },
  clearTimeout: (timer: Timer): void => void timers.delete(timer),
};

const ownTimers = {
  /** Go leaves timers set that it no longer needs, so they must not keep Node running. Each waiting call does that. */
  setTimeout(callback: Task, ms: number): unknown {
    const timer = setTimeout(callback, Math.min(ms, longestDelayMs));
    timer.unref?.();
    return timer;
  },
  clearTimeout: (timer: number): void => clearTimeout(timer),
  setImmediate: globalThis.setImmediate?.bind(globalThis),
};

/** The timer functions that Go is given. */
export const goTimers: object = onWorkerd ? sharedTimers : ownTimers;
