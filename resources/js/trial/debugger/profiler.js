// Counting the points that a job passes, and charging the time between two to the first.

let tallies = null; // For each point: how often it was reached, its time, and in how many pieces.
let running = null; // The current frame.
let since = 0;
let throwCount = 0;

function switchTo(frame) {
  const time = readClock();
  const tally = running?.tally;
  if (tally) {
    tally.time += time - since;
    tally.pieces++;
  }
  since = time;
  running = frame;
}

Object.assign(hooks, {
  enter: () => ({ caller: running, tally: null }),
  at(frame, point) {
    if (!tallies) return;
    switchTo(frame);
    (frame.tally = tallies[point]).count++;
  },
  leave(frame, point, reader, value) {
    switchTo(frame.caller);
    return value;
  },
  unwinding: () => running,
  resume: switchTo,
});

afterCall.push((where, failure) => {
  running = null;
  if (failure) throwCount++;
});

entryPoints.beginProfile = (count) => {
  tallies = Array.from({ length: count + 1 }, () => ({ count: 0, time: 0, pieces: 0 }));
};

/** The milliseconds that a probe itself takes: the least of some tries, with the spare tally. */
function probeTime() {
  const frame = hooks.enter();
  const tries = Array.from({ length: 20 }, () => {
    const start = readClock();
    for (let i = 0; i < 500; i++) hooks.at(frame, tallies.length - 1, null);
    return (readClock() - start) / 500;
  });
  return Math.min(...tries);
}

entryPoints.takeProfile = () => {
  const [overhead, own] = [probeTime(), tallies.slice(0, -1)];
  const times = own.map(({ time, pieces }) => Math.max(time - pieces * overhead, 0));
  return toJson([own.map(({ count }) => count), times, throwCount]);
};
