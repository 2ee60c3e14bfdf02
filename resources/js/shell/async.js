// Promises and timers in scripts. A script fails if a rejection is never handled, or if an async
// function never finishes. QuickJS reports neither, so every promise here is of a class that does.

const NativePromise = Promise;
const handled = new WeakSet();
const rejections = new Map();
const unfinishedCalls = new Set();
const timers = new Map();
let timersMade = 0;
let isWatching = false;

const TrackedPromise = class Promise extends NativePromise {
  constructor(executor) {
    super(executor);
    watch(this, undefined, (reason) => rejections.set(this, reason));
  }

  // `await` calls this too, since the class is not the built-in one.
  then(onFulfilled, onRejected) {
    handled.add(this);
    return super.then(onFulfilled, onRejected);
  }
};

/** Follows a promise without handling it. The promise that this makes is not followed in turn. */
function watch(promise, onFulfilled, onRejected) {
  if (isWatching) return;
  isWatching = true;
  NativePromise.prototype.then.call(promise, onFulfilled, onRejected);
  isWatching = false;
}

// core/shell/steps.py passes the promise of each call of an async function through this.
hooks.asyncCall = (promise) => {
  const call = new Error("an async function waits for something that never happens");
  const finish = () => unfinishedCalls.delete(call);
  unfinishedCalls.add(call);
  watch(promise, finish, finish);
  return TrackedPromise.resolve(promise);
};

function throwUnhandledRejection() {
  const unhandled = [...rejections].find(([promise]) => !handled.has(promise));
  rejections.clear();
  if (unhandled) throw unhandled[1];
}

function throwUnfinishedCall() {
  if (unfinishedCalls.size) throw [...unfinishedCalls].pop();
}

function forgetAsynchronousWork() {
  for (const pending of [rejections, unfinishedCalls, timers]) pending.clear();
}

function runNextTimer() {
  const [number, { due, action }] = [...timers].reduce((first, each) => (each[1].due < first[1].due ? each : first));
  timers.delete(number);
  sleep(due - performance.now());
  action();
}

entryPoints.hasTimers = () => timers.size > 0;

provide(globalThis, {
  Promise: TrackedPromise,
  setTimeout(callback, delay = 0, ...parameters) {
    timers.set(++timersMade, { due: performance.now() + delay, action: () => callback(...parameters) });
    return timersMade;
  },
  clearTimeout: (number) => void timers.delete(number),
});
