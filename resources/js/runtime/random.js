// Math.random, seeded by the system. QuickJS seeds it from the clock, which on Windows is so coarse
// that two workers, or two runs, would often draw the same numbers.

/** Chris Doty-Humphrey's sfc32, which gives 32 bits at a time. */
function randomBits(a, b, c, count) {
  return () => {
    const bits = (a + b + (count = (count + 1) | 0)) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + bits) | 0;
    return bits;
  };
}

let nextBits = null;
provide(Math, {
  random() {
    nextBits ??= randomBits(...host("randomSeed"));
    return ((nextBits() >>> 5) * 2 ** 26 + (nextBits() >>> 6)) / 2 ** 53;
  },
});
