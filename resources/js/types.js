// The BSON types that JavaScript lacks, as the mongo shell has them. All work without `new`.

const STORED = Symbol("the value's stored text");

function instance(type, text, members = {}) {
  const value = Object.create(type.prototype);
  value[STORED] = text;
  provide(value, members);
  return value;
}

function ObjectId(digits = host("newObjectId")) {
  const text = String(digits?.str ?? digits);
  if (!/^[0-9a-f]{24}$/i.test(text)) {
    throw new Error(`an ObjectId takes 24 hexadecimal digits, not ${toJson(text)}`);
  }
  return objectId(text.toLowerCase());
}

function objectId(digits) {
  return { __proto__: ObjectId.prototype, [STORED]: `{"$oid":"${digits}"}` };
}

defineProperty(ObjectId.prototype, "str", {
  get() {
    return this[STORED].slice(9, 33);
  },
});
provide(ObjectId.prototype, {
  isObjectId: true,
  valueOf() { return this.str; },
  toString() { return `ObjectId("${this.str}")`; },
  toJSON() { return { $oid: this.str }; },
  equals(other) { return this.str === other?.str; },
  getTimestamp() { return new Date(parseInt(this.str.slice(0, 8), 16) * 1000); },
});

function NumberInt(value = 0) {
  return instance(NumberInt, String(value | 0));
}

provide(NumberInt.prototype, {
  valueOf() { return Number(this[STORED]); },
  toNumber() { return this.valueOf(); },
  toJSON() { return this.valueOf(); },
  toString() { return `NumberInt(${this[STORED]})`; },
});

function NumberLong(value = 0) {
  const plain = value instanceof NumberLong ? digitsOf(value) : value?.valueOf();
  const isWhole = typeof plain === "string" ? /^[+-]?\d+$/.test(plain) : Number.isInteger(plain);
  if (!isWhole || BigInt(plain) !== BigInt.asIntN(64, BigInt(plain))) {
    throw new Error(`NumberLong takes a whole number of 64 bits, not ${tojson(value)}`);
  }
  return long(BigInt(plain));
}

function long(digits) {
  return { __proto__: NumberLong.prototype, [STORED]: `{"$long":"${digits}"}` };
}

function digitsOf(number) {
  return number[STORED].slice(number[STORED].indexOf(":") + 2, -2);
}

Object.defineProperties(NumberLong.prototype, {
  floatApprox: { get() { return this.valueOf(); } },
  top: { get() { return Number(BigInt.asUintN(32, BigInt(digitsOf(this)) >> 32n)); } },
  bottom: { get() { return Number(BigInt.asUintN(32, BigInt(digitsOf(this)))); } },
});
provide(NumberLong.prototype, {
  valueOf() { return Number(digitsOf(this)); },
  toNumber() { return this.valueOf(); },
  toJSON() { return { $numberLong: digitsOf(this) }; },
  toString() {
    const isSmall = Math.abs(this) < 2 ** 31;
    return `NumberLong(${isSmall ? digitsOf(this) : toJson(digitsOf(this))})`;
  },
  compare(other) {
    return Math.sign(Number(BigInt(digitsOf(this)) - BigInt(digitsOf(NumberLong(other)))));
  },
});

function NumberDecimal(value = "0") {
  if (value instanceof NumberDecimal) return value;
  const written = value instanceof NumberLong ? digitsOf(value) : value?.valueOf();
  const isInexact = typeof written === "number" && written !== 0;
  const digits = host("decimal", isInexact ? written.toPrecision(15) : String(written));
  if (digits === null) throw new Error(`NumberDecimal cannot read ${tojson(value)}`);
  return decimal(digits);
}

function decimal(digits) {
  return instance(NumberDecimal, `{"$decimal":"${digits}"}`);
}

provide(NumberDecimal.prototype, {
  toString() { return `NumberDecimal("${digitsOf(this)}")`; },
  toJSON() { return { $numberDecimal: digitsOf(this) }; },
});

function BinData(subtype, base64) {
  if (!Number.isInteger(subtype) || subtype < 0 || subtype > 255) {
    throw new Error("BinData takes a subtype from 0 to 255, and Base64 text");
  }
  const bytes = Uint8Array.fromBase64(base64);
  const text = toJson({ $binary: [subtype, bytes.toBase64()] });
  return instance(BinData, text, { type: subtype, len: bytes.length });
}

provide(BinData.prototype, {
  base64() { return parseJson(this[STORED]).$binary[1]; },
  hex() { return Uint8Array.fromBase64(this.base64()).toHex(); },
  length() { return this.len; },
  subtype() { return this.type; },
  toJSON() { return { $binary: this.base64(), $type: this.type.toString(16).padStart(2, "0") }; },
  toString() {
    if (this.type !== 4 || this.len !== 16) return `BinData(${this.type},"${this.base64()}")`;
    return `UUID("${this.hex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}")`;
  },
});

function HexData(subtype, digits) {
  return BinData(subtype, Uint8Array.fromHex(digits).toBase64());
}

function sixteenBytes(subtype, digits) {
  const data = HexData(subtype, digits.replaceAll("-", ""));
  if (data.len !== 16) throw new Error(`${toJson(digits)} does not have 32 hexadecimal digits`);
  return data;
}

function UUID(digits = host("newUuid")) {
  return sixteenBytes(4, digits);
}

function MD5(digits) {
  return sixteenBytes(5, digits);
}

function Timestamp(t = 0, i = 0) {
  if (t !== t >>> 0 || i !== i >>> 0) throw new Error("Timestamp takes two unsigned integers");
  return Object.assign(instance(Timestamp, `{"$timestamp":[${t},${i}]}`), { t, i });
}

provide(Timestamp.prototype, {
  getTime() { return this.t; },
  getInc() { return this.i; },
  toString() { return `Timestamp(${this.t}, ${this.i})`; },
  toJSON() { return { $timestamp: { t: this.t, i: this.i } }; },
});

/** MinKey is a value, its own constructor and its own class, all at once. */
function bound(name, tag) {
  const key = function () { return key; };
  key[STORED] = `{"${tag}":1}`;
  defineProperty(key, Symbol.hasInstance, { value: (value) => value === key });
  provide(key, {
    toString: () => `[object ${name}]`,
    toJSON: () => ({ [tag]: 1 }),
    tojson: () => `{ "${tag}" : 1 }`,
  });
  return key;
}

const MinKey = bound("MinKey", "$minKey");
const MaxKey = bound("MaxKey", "$maxKey");

function Code(source = "", scope = undefined) {
  return code(parseJson(store(scope ? [String(source), scope] : [String(source)])));
}

function DBRef($ref, $id, $db) {
  return $db === undefined ? { $ref, $id } : { $ref, $id, $db };
}

const ISO_DATE =
  /^\s*(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d(?:\.\d+)?))?)?(?:Z|([+-])(\d\d):?(\d\d)?)?)?\s*$/;

function ISODate(text) {
  if (text === undefined) return new Date();
  const match = ISO_DATE.exec(text);
  if (!match) throw new Error(`${tojson(text)} is not an ISO date, such as "2025-01-31T12:00Z"`);
  const [, year, month, day, hour = 0, minute = 0, second = 0, sign, hours = 0, minutes = 0] = match;
  const offset = (sign === "-" ? -1 : 1) * (hours * 60 + Number(minutes));
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  date.setUTCHours(hour, minute - offset, 0, Math.round(second * 1000));
  return date;
}

provide(globalThis, {
  ObjectId, NumberInt, NumberLong, NumberDecimal, BinData, HexData, UUID, MD5,
  Timestamp, MinKey, MaxKey, Code, DBRef, ISODate,
});
