// Chance and the clock, made to depend only on the call that asks, so that a replay goes the same way.

const readClock = performance.now.bind(performance);
const { imul } = Math;

// A call's `subject` is its document's `_id` or its key. Few calls draw, so the seed is made late.
const chance = { subject: null, seed: null, draws: 0, ticks: 0 };

function restartChance(subject) {
  chance.subject = subject;
  chance.seed = null;
  chance.draws = chance.ticks = 0;
}

/** The result of an action, whose draws and readings of the clock the call does not notice. */
function aside(action) {
  const { draws, ticks } = chance;
  try {
    return action();
  } finally {
    chance.draws = draws;
    chance.ticks = ticks;
  }
}

/** Each bit of the result depends on every bit of the 32 given. */
function scramble(bits) {
  bits = imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

entryPoints.makeRepeatable = (seed, timeText) => {
  function draw() {
    chance.seed ??= [...(stage + store(chance.subject))].reduce((bits, each) => scramble(bits + each.codePointAt(0)), seed);
    return scramble(chance.seed ^ scramble(++chance.draws));
  }
  const hex = (digits) => Array.from({ length: digits / 8 }, () => draw().toString(16).padStart(8, "0")).join("");
  const start = Number(timeText);
  const now = () => start + chance.ticks++; // It must go on, or code that waits would never end.
  fixChanceAndClock({ random: () => (draw() + (draw() >>> 11) / 2 ** 21) / 2 ** 32, hex, start, now });
  provide(globalThis, { performance: { now: () => chance.ticks++ } });
  localServices.set("sleep", (milliseconds) => void (chance.ticks += milliseconds));
};
