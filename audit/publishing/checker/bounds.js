// The bounds of `audit/bounds/`, computed again from a result's counts.

const TOLERANCE = 1e-5;
const MOST_RUNS = 1e8; // Beyond this, the sums of logarithms below lose too many digits.

/** Stirling's series, after raising a small argument. */
function logGamma(x) {
  if (x < 15) return logGamma(x + 1) - Math.log(x);
  const square = x * x;
  const series = (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * square)) / square) / square) / x;
  return (x - 0.5) * Math.log(x) - x + 0.5 * Math.log(2 * Math.PI) + series;
}

const logChoose = (n, k) => logGamma(n + 1) - logGamma(k + 1) - logGamma(n - k + 1);

function betaDensity(a, b, x) {
  const powers = (a === 1 ? 0 : (a - 1) * Math.log(x)) + (b === 1 ? 0 : (b - 1) * Math.log1p(-x));
  return Math.exp(powers + logGamma(a + b) - logGamma(a) - logGamma(b));
}

/** The continued fraction of the incomplete beta function, by Lentz's method. It converges below the mean. */
function betaFraction(a, b, x) {
  let [value, upper, lower] = [1, 1, 0];
  for (let term = 1; term < 1e6; term++) {
    const m = Math.floor(term / 2);
    const numerator = (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x;
    const coefficient = numerator / ((a + term - 1) * (a + term));
    lower = 1 / (1 + coefficient * lower || 1e-300);
    upper = 1 + coefficient / upper || 1e-300;
    value *= upper * lower;
    if (Math.abs(upper * lower - 1) < 1e-14) break;
  }
  return 1 / (a * value);
}

/** Gives the chances that Beta(a, b) is below and above x. The smaller keeps its precision. */
function betaTails(a, b, x) {
  if (x <= 0 || x >= 1) return x <= 0 ? { below: 0, above: 1 } : { below: 1, above: 0 };
  const front = betaDensity(a, b, x) * x * (1 - x);
  if (x < (a + 1) / (a + b + 2)) {
    const below = front * betaFraction(a, b, x);
    return { below, above: 1 - below };
  }
  const above = front * betaFraction(b, a, 1 - x);
  return { below: 1 - above, above };
}

/** Finds where a condition that holds for small numbers stops holding. */
function edge(holds, low = 0, high = 1) {
  while (high - low > 1e-11 * high && high > 1e-30) {
    const middle = (low + high) / 2;
    if (holds(middle)) low = middle;
    else high = middle;
  }
  return high;
}

function lastWhole(holds, low, high) {
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

const quantileFromAbove = (a, b, tail) => edge((x) => betaTails(a, b, x).above > tail);
const quantileFromBelow = (a, b, tail) => edge((x) => betaTails(a, b, x).below < tail);
const upperLimit = (hits, total, alpha) => (hits === total ? 1 : quantileFromAbove(hits + 1, total - hits, alpha));

/** Gives the chance of drawing at most `most` marked items. Terms far below the mean are too small to matter. */
function hypergeometricTail(most, population, marked, drawn) {
  if (most >= Math.min(marked, drawn)) return 1;
  const mean = (drawn * marked) / population;
  const reach = 14 * Math.sqrt(mean) + 60;
  let total = 0;
  for (let hits = Math.max(0, drawn + marked - population, Math.floor(mean - reach)); hits <= most; hits++) {
    if (hits > mean + reach) break;
    total += Math.exp(logChoose(marked, hits) + logChoose(population - marked, drawn - hits) - logChoose(population, drawn));
  }
  return total;
}

function anytimeLimit(hits, total, alpha) {
  const shape = [hits + 1, total - hits + 1];
  const isPlausible = (rate) => (alpha / 2) * betaTails(...shape, rate).below < rate * betaDensity(...shape, rate);
  return hits === total ? 1 : edge(isPlausible, hits / total);
}

function landmarks(a, b) {
  const tails = [0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8, 1e-11, 1e-14, 1e-18];
  return tails.flatMap((tail) => [quantileFromBelow(a, b, tail), quantileFromAbove(a, b, tail)]);
}

/** Simpson's rule, on panels that end at the given edges. */
function integral(integrand, edges) {
  const steps = 24;
  const sorted = [...new Set(edges)].sort((one, other) => one - other);
  let total = 0;
  for (let panel = 1; panel < sorted.length; panel++) {
    const width = (sorted[panel] - sorted[panel - 1]) / steps;
    for (let step = 0; step <= steps; step++) {
      const weight = step === 0 || step === steps ? 1 : 2 + 2 * (step % 2);
      total += ((weight * width) / 3) * integrand(Math.min(1, sorted[panel - 1] + step * width));
    }
  }
  return total;
}

const METHODS = {
  direct: ({ suspect, total }, alpha) => upperLimit(suspect, total, alpha),

  "clopper-pearson"({ suspect, total, canaries, detected }, alpha) {
    const sensitivity = quantileFromBelow(detected, canaries - detected + 1, alpha / 2);
    return Math.min(1, upperLimit(suspect, total, alpha / 2) / sensitivity);
  },

  count({ suspect, total, canaries, detected }, alpha) {
    const isPlausible = (violations) => hypergeometricTail(suspect, violations + canaries, suspect + detected, violations) > alpha;
    return lastWhole(isPlausible, suspect, total) / total;
  },

  anytime({ suspect, total, canaries, detected }, alpha) {
    const sensitivity = 1 - anytimeLimit(canaries - detected, canaries, alpha);
    return Math.min(1, anytimeLimit(suspect, total, alpha) / sensitivity);
  },

  melded(counts, alpha) {
    if (counts.suspect === counts.total) return 1;
    const rate = [counts.suspect + 1, counts.total - counts.suspect];
    const sensitivity = [counts.detected, counts.canaries - counts.detected + 1];
    const [rateMarks, marks] = [landmarks(...rate), landmarks(...sensitivity)];
    const [first, last] = [Math.min(...marks), Math.max(...marks)];
    const isTooLow = (bound) => {
      const crossings = rateMarks.map((mark) => Math.min(last, Math.max(first, mark / bound)));
      const density = (point) => betaDensity(...sensitivity, point) * betaTails(...rate, bound * point).above;
      return integral(density, [...marks, ...crossings]) > alpha;
    };
    return edge(isTooLow, METHODS.direct(counts, alpha), METHODS["clopper-pearson"](counts, alpha));
  },
};

function upperBound(result, alpha) {
  const counts = { ...result, suspect: result.flagged + result.unlogged, total: result.runs + result.unlogged };
  const lacksEvidence = !counts.total || (result.method !== "direct" && !result.detected);
  return lacksEvidence ? 1 : METHODS[result.method](counts, alpha);
}

/** Tells whether a stated bound is the computed one. A whole count can tie with alpha, so both sides of it are tried. */
function isItsBound(result) {
  const alpha = 1 - result.confidence;
  const [least, most] = [upperBound(result, alpha * (1 + TOLERANCE)), upperBound(result, alpha * (1 - TOLERANCE))];
  return result.upper >= least * (1 - TOLERANCE) && result.upper <= most * (1 + TOLERANCE);
}

function mostConfirmed(population, read, confirmed, alpha) {
  const isPlausible = (marked) => hypergeometricTail(confirmed, population, marked, read) > alpha * (1 + TOLERANCE);
  return lastWhole(isPlausible, confirmed, population - (read - confirmed));
}

/** Gives the least that a result's `flagged` can be, where that is a limit from a sample which people read. */
function leastFlagged(result) {
  const [check, sample, alpha] = [result.spot_check, result.flags.sample, 1 - result.confidence];
  if (sample) return mostConfirmed(sample.flags, sample.drawn, sample.confirmed, alpha / 2);
  if (!check) return 0;
  const shares = [0, check.flagged].includes(check.flagged_read) ? 3 : 2;
  const unflagged = mostConfirmed(check.runs - check.flagged, check.unflagged_read, check.unflagged_confirmed, shares * alpha);
  const flagged = mostConfirmed(check.flagged, check.flagged_read, check.flagged_confirmed, alpha);
  return Math.min(result.runs, unflagged + flagged + check.late);
}

/** Three significant digits, rounded up, as a report prints a bound. */
function percentAtMost(rate) {
  const [digits, exponent] = (rate * 100).toExponential(11).replace(".", "").split("e");
  const rounded = Number(`${Math.ceil(Number(digits) / 1e9)}e${Number(exponent) - 2}`);
  return `${rounded.toLocaleString("en", { maximumSignificantDigits: 3, useGrouping: false })}%`;
}
