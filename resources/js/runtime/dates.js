// Dates whose local time is UTC on every system. QuickJS would ask the computer for its zone.

const NativeDate = Date;
const { getTime, toUTCString } = NativeDate.prototype;

/** The time that `new Date(value)` means. */
function timeFrom(value) {
  if (typeof value === "string") return parseDate(value);
  if (value instanceof NativeDate) return getTime.call(value);
  const primitive = typeof value === "object" ? primitiveOf(value) : value;
  return typeof primitive === "string" ? parseDate(primitive) : primitive;
}

function primitiveOf(object) {
  const value = object?.valueOf();
  return object === null || Object(value) !== value ? (value ?? object) : String(object);
}

const UtcDate = function Date(value) {
  if (!new.target) return String(new NativeDate(NativeDate.now()));
  const count = arguments.length;
  let time = value;
  if (count !== 1) time = count ? applyNatively(UTC, null, arguments) : NativeDate.now();
  else if (typeof value !== "number") time = timeFrom(value);
  return new.target === UtcDate || new.target === globalThis.Date ? new NativeDate(time) : Reflect.construct(NativeDate, [time], new.target);
};
UtcDate.prototype = NativeDate.prototype;
provide(UtcDate, { UTC, now: NativeDate.now, parse: (text) => parseDate(`${text}`) });
provide(globalThis, { Date: UtcDate });

for (const name of Object.getOwnPropertyNames(NativeDate.prototype)) {
  if (/^[gs]etUTC/.test(name)) provide(NativeDate.prototype, { [name.replace("UTC", "")]: NativeDate.prototype[name] });
}

/** A method that lays out the parts of "Wed, 31 Jan 2024 12:00:00 GMT". */
function dateFormat(layout) {
  return function () {
    const [weekday, day, month, year, time] = toUTCString.call(this).split(" ");
    return time ? layout({ weekday: weekday.slice(0, 3), day, month, year, time }, this) : "Invalid Date";
  };
}

const twoDigits = (number) => String(number).padStart(2, "0");
const dayText = ({ weekday, month, day, year }) => `${weekday} ${month} ${day} ${year}`;
const timeText = ({ time }) => `${time} GMT+0000 (UTC)`;

provide(NativeDate.prototype, {
  constructor: UtcDate,
  getTimezoneOffset() { return getTime.call(this) * 0 + 0; },
  getYear() { return this.getUTCFullYear() - 1900; },
  setYear(year) {
    const whole = Math.trunc(year);
    return this.setUTCFullYear(whole >= 0 && whole < 100 ? whole + 1900 : whole);
  },
  toString: dateFormat((parts) => `${dayText(parts)} ${timeText(parts)}`),
  toDateString: dateFormat(dayText),
  toTimeString: dateFormat(timeText),
  toLocaleString: dateFormat(({ weekday, month, day, time, year }) => `${weekday} ${month} ${String(+day).padStart(2)} ${time} ${+year}`),
  toLocaleDateString: dateFormat(({ day, year }, date) => `${twoDigits(date.getUTCMonth() + 1)}/${day}/${+year}`),
  toLocaleTimeString: dateFormat(({ time }) => time),
});
