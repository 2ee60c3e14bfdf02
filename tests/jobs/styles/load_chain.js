load("lib/steps.js");
const LEAST = 3;
regionTotals(LEAST);
print("loaded and run"); // left
