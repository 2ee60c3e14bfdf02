// Reading a date's text as MongoDB's engine does: ISO 8601 first, and then the older spellings.
// The language leaves those to each engine, so tests/differential compares them with a server.

const { UTC, parse: parseNatively } = Date;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const HOURS_EAST = new Map(
  Object.entries({ z: 0, ut: 0, utc: 0, gmt: 0, edt: -4, est: -5, cdt: -5, cst: -6, mdt: -6, mst: -7, pdt: -7, pst: -8 }),
);
const STANDARD_DATE =
  /^(\d{4}|(?!-0{6})[+-]\d{6})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?(?:T([01]\d|2[0-3]|24(?=:00(?::00(?:\.0+)?)?(?:[Z+-]|$))):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(?:Z|([+-])([01]\d|2[0-3]):?([0-5]\d))?)?$/;

// Patterns here leave no trace in RegExp.$1, which a job may be about to read.
const matchOf = (pattern, text) => plainExec.call(pattern, text);
const monthNamed = (word) => MONTHS.indexOf(word.slice(0, 3).toLowerCase()) + 1;
const millisecondsOf = (fraction = "") => Number(fraction.padEnd(3, "0").slice(0, 3));
const fullYear = (year) => (year < 50 ? year + 2000 : year < 100 ? year + 1900 : year);

// The usual spellings, which QuickJS reads alike and far faster once it is told the zone.
const USUAL_TIME = /^[1-9]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{3})?)?Z?$/;
const [DAY, MONTH, YEAR] = [String.raw`(?:0?[1-9]|[12]\d|3[01])`, "(?:0?[1-9]|1[0-2])", String.raw`[1-9]\d{3}`];
const [CLOCK, EAST] = [String.raw` (?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?`, String.raw`[+-](?:0\d|1[0-4])[0-5]\d`];
const [WEEKDAY, MONTH_NAME] = ["(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?", "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"];
const NAMED_DAY = `${WEEKDAY}(?:${DAY} ${MONTH_NAME}|${MONTH_NAME} ${DAY},?) ${YEAR}`;
const anyOf = (...sources) => new RegExp(`^(?:${sources.join("|")})$`);
const USUAL_WITHOUT_ZONE = anyOf(`(?:${MONTH}/${DAY}/${YEAR}|${YEAR}/${MONTH}/${DAY}|${NAMED_DAY})(?:${CLOCK})?`);
const USUAL_WITH_ZONE = anyOf(
  String.raw`${YEAR}-(?=\d\d-\d\dT)${MONTH}-${DAY}T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{3})?[+-](?:0\d|1[0-4]):[0-5]\d`,
  `${NAMED_DAY}${CLOCK} (?:GMT|(?:GMT)?${EAST})(?: \\([A-Za-z ]+\\))?`,
  `${WEEKDAY}${MONTH_NAME} ${DAY}${CLOCK} (?!-)${EAST} ${YEAR}`,
);
const MOST_REMEMBERED_DATES = 2 ** 14;
const rememberedDates = new Map();

/** Milliseconds since 1970, or NaN. */
function parseDate(text) {
  let time = rememberedDates.get(text);
  if (time !== undefined) return time;
  if (matchOf(USUAL_TIME, text)) return usualTime(text);
  if (matchOf(USUAL_WITH_ZONE, text)) return parseNatively(text);
  if (matchOf(USUAL_WITHOUT_ZONE, text)) time = parseNatively(`${text} GMT`);
  else {
    const parts = matchOf(STANDARD_DATE, text);
    time = parts ? standardTime(parts) : NaN;
    if (time !== time) time = new LooseDate(text).time();
  }
  rememberTime(rememberedDates, text, time);
  return time;
}

const usualTime = (text) => parseNatively(text.endsWith("Z") ? text : text + "Z");

function rememberTime(times, text, time) {
  if (times.size < MOST_REMEMBERED_DATES && text.length < 100) times.set(text, time);
}

function standardTime([, year, month = 1, day = 1, hour = 0, minute = 0, second = 0, fraction, sign, hours = 0, minutes = 0]) {
  const east = (sign === "-" ? -1 : 1) * (hours * 60 + Number(minutes));
  return timeOf(Number(year), month, day, hour, minute - east, second, millisecondsOf(fraction));
}

/** Date.UTC takes the years 0 to 99 for 1900 to 1999, but the calendar repeats every 400 years. */
function timeOf(year, month, ...rest) {
  return year >= 0 && year < 100 ? UTC(year + 400, month - 1, ...rest) - 146097 * 864e5 : UTC(year, month - 1, ...rest);
}

/** A reader of dates such as "Wed Jan 31 1:05pm EST 2024". Numbers fill month, day and year in turn. */
class LooseDate {
  year; month; day; hour; minute; second; east;
  millisecond = 0;
  sign = ""; // The punctuation that gives the next number its meaning.
  isDashed = false;
  isBeforeYearZero = false;
  hasMonthName = false;
  hasLongYear = false;
  hasGreenwich = false;
  hasOffset = false;
  at = 0;

  constructor(text) {
    this.text = text;
  }

  time() {
    let isValid = this.readOpeningWords() && this.readDashedDate();
    while (isValid && this.at < this.text.length) isValid = this.readToken();
    if (!isValid || !(this.isDashed || this.settleOrder())) return NaN;
    const { year, month, day, hour = 0, minute = 0, second = 0, east = 0 } = this;
    return timeOf(year, month, day, hour, minute - east, second, this.millisecond);
  }

  /** Matches a sticky pattern here, and goes past it if `accepts` agrees. */
  take(pattern, accepts = () => true) {
    pattern.lastIndex = this.at;
    const match = matchOf(pattern, this.text);
    if (!match || !accepts(...match.slice(1))) return null;
    this.at += match[0].length;
    return match;
  }

  /** Any word may come before the first number, such as a weekday in any language. */
  readOpeningWords() {
    for (let match; (match = this.take(/[ ,./-]*([a-z]*)/iy))[1]; ) {
      const [month, next] = [monthNamed(match[1]), this.text[this.at] ?? "$"];
      if (month) [this.month, this.hasMonthName] = [month, true];
      if (!" ,./-".includes(next)) {
        if (!month || next === "$") return false;
        if (next >= "0" && next <= "9") break;
        this.at++;
      }
    }
    return true;
  }

  readDashedDate() {
    const withName = this.month ? /(\d{1,6})-()(\d{1,6})(?!\d)/y : /(\d{1,6})-([a-z]+)-(\d{1,6})(?!\d)/iy;
    const named = (first, name, last) => {
      const [day, year] = first > 31 && last <= 31 && last.length < 4 ? [last, first] : [first, last];
      return day.length < 3 && this.setDashed(year, this.month ?? monthNamed(name), day, 0);
    };
    const numbered = (first, middle, last) =>
      first > 0 && first <= 31 ? this.setDashed(last, first, middle, 1) : this.setDashed(first, middle, last, 1);
    const isDashed = this.take(withName, named) ?? this.take(/(\d{1,6})-(\d\d?)-(\d{1,6})/y, numbered);
    return !(isDashed && this.take(/[T:+]/y));
  }

  setDashed(year, month, day, firstDay) {
    this.isDashed = month >= 1 && month <= 12 && day >= firstDay && day <= 31;
    if (this.isDashed) [this.year, this.month, this.day] = [fullYear(Number(year)), Number(month), Number(day)];
    return this.isDashed;
  }

  readToken() {
    const [token, digits, word] = this.take(/(\d+)|([a-z]+)|[^]/iy);
    if (digits || word) {
      const isValid = digits ? this.readNumber(digits) : this.readWord(word.toLowerCase());
      this.sign = "";
      return isValid;
    }
    if (token === "(") return this.skipComment();
    if ((token === "+" || token === "-") && this.year !== undefined) {
      const followsNumber = matchOf(/\d/, this.text[this.at - 2]);
      if (this.hasOffset || !(this.hour !== undefined || this.hasGreenwich || followsNumber)) return false;
    }
    if ("/:+".includes(token) || (token === "-" && this.take(/(?=\d)/y))) this.sign = token;
    return token <= " " || "/:+-.,\u202f".includes(token);
  }

  skipComment() {
    for (let depth = 1; depth && this.at < this.text.length; this.at++) {
      depth += (this.text[this.at] === "(") - (this.text[this.at] === ")");
    }
    return true;
  }

  readNumber(digits) {
    const { sign } = this;
    const number = Number(digits);
    const next = (this.text[this.at] ?? " ").replace("\u202f", " ");
    const lacksYear = this.year === undefined;
    if (sign === "-" && lacksYear && digits.length >= 4 && (this.east !== 0 || this.hasOffset)) {
      this.isBeforeYearZero = this.hasLongYear = true;
      return this.fill(number, "year");
    }
    if ((sign === "+" || sign === "-") && (this.hasGreenwich || this.hour !== undefined)) {
      const minutes = number < 24 && digits.length <= 2 ? number * 60 : (number % 100) + Math.trunc(number / 100) * 60;
      const isFirstOffset = !this.east;
      [this.east, this.hasOffset] = [sign === "+" ? minutes : -minutes, true];
      return isFirstOffset;
    }
    if (sign === "/" && lacksYear && this.day !== undefined) {
      return (next <= " " || ",/".includes(next)) && this.fill(number, "year");
    }
    if (next === ":") return this.fill(number, "hour", "minute");
    if (next === "/") return this.fill(number, "month", "day");
    if (!this.mayEndNumber(next)) return false;
    if (this.hasOffset && number < 60) {
      this.east += this.east > 0 ? number : -number;
      return true;
    }
    if (this.hour !== undefined && this.fill(number, "minute")) return true;
    if (sign === ":" && this.minute !== undefined && this.fill(number, "second")) {
      const fraction = next === "." ? this.take(/\.(\d+)/y) : [];
      this.millisecond = millisecondsOf(fraction?.[1]);
      return fraction !== null;
    }
    if (this.day !== undefined && lacksYear) this.hasLongYear = digits.length >= 4;
    return this.fill(number, "month", "day", "year");
  }

  mayEndNumber(next) {
    if (next <= " " || ",-(".includes(next)) return true;
    if (next === ".") return this.second === undefined;
    if (this.hour !== undefined && "Zz+".includes(next)) return true;
    return this.take(this.month === undefined ? /(?=[a-z])/iy : /(?=[ap]m)/iy) !== null;
  }

  /** Gives the number to the first of these parts that has none yet. */
  fill(number, ...names) {
    const name = names.find((each) => this[each] === undefined);
    if (name) this[name] = number;
    return Boolean(name);
  }

  readWord(word) {
    if (monthNamed(word)) return this.readMonth(monthNamed(word));
    if (word === "am" || word === "pm") {
      if (!(this.hour <= 12)) return false;
      this.hour = (this.hour % 12) + (word === "pm" ? 12 : 0);
      return true;
    }
    this.east = HOURS_EAST.get(word) * 60;
    this.hasGreenwich ||= this.east === 0;
    return HOURS_EAST.has(word);
  }

  /** Numbers that came before the name move along, since the first was taken for the month. */
  readMonth(month) {
    if (!this.hasMonthName && this.month !== undefined) {
      if (this.day === undefined) this.day = this.month;
      else if (this.year !== undefined) return false;
      else [this.day, this.year] = this.day ? [this.month, this.day] : [0, this.month];
    }
    [this.month, this.hasMonthName] = [month, true];
    return true;
  }

  /** Decides which of the numbers is the year. A lone number is a month of 2001, or else a year. */
  settleOrder() {
    let { year, month, day } = this;
    if (year === undefined && day === undefined && (month <= 12 || month > 31)) {
      [year, month, day] = month >= 1 && month <= 12 ? [2001, month, 1] : [fullYear(month), 1, 1];
    }
    if (year === undefined || day === undefined) return false;
    const isDay = (number) => number >= 1 && number <= 31;
    if (this.hasMonthName) {
      if (!isDay(day) && year > 0 && !this.hasLongYear) [year, day] = [day, year];
      if (!isDay(day)) return false;
    } else if (!(month >= 1 && month <= 12 && isDay(day))) {
      if (month <= 31 || day > 12 || year > 31 || this.hasLongYear) return false;
      [year, month, day] = [month, day, year];
    }
    [this.year, this.month, this.day] = [(this.isBeforeYearZero ? -1 : 1) * fullYear(year), month, day];
    return true;
  }
}
