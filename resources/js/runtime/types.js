// The BSON types that JavaScript lacks, as the mongo shell has them. All work without `new`.

const STORED = Symbol("the value's stored text");

function instance(type, text, members = {}) {
  const value = Object.create(type.prototype);
  value[STORED] = text;
  provide(value, members);
  return value;
}

function ownText() {
  return this.toString();
}

function ObjectId(digits = host("newObjectId")) {
  const text = String(digits?.str ?? digits);
  if (!/^[0-9a-f]{24}$/i.test(text)) {
    throw new Error(`an ObjectId takes 24 hexadecimal digits, not ${toJson(text)}`);
  }
  return objectId(text.toLowerCase());
}

const objectId = (digits) => objectIdFrom('{"$oid":"' + digits + '"}');
const objectIdFrom = (storedText) => ({ __proto__: ObjectId.prototype, [STORED]: storedText });

// What MongoDB lists in `for…in` is enumerable here too, and in the same order.
defineProperty(ObjectId.prototype, "str", {
  enumerable: true,
  get() {
    return this[STORED].slice(9, 33);
  },
});
provide(ObjectId.prototype, {
  toString() { return `ObjectId("${this.str}")`; },
  toJSON() { return { $oid: this.str }; },
});
Object.assign(ObjectId.prototype, {
  tojson: ownText,
  valueOf() { return this.str; },
  isObjectId: true,
  getTimestamp() { return new NativeDate(parseInt(this.str.slice(0, 8), 16) * 1000); },
  equals(other) { return this.str === other?.str; },
});
ObjectId.fromDate = (date) => {
  if (!(date instanceof NativeDate)) throw new TypeError(`ObjectId.fromDate takes a date, not ${tojson(date)}`);
  return ObjectId(Math.floor(date / 1000).toString(16).padStart(8, "0").padEnd(24, "0"));
};

function NumberInt(value = 0) {
  return { __proto__: NumberInt.prototype, [STORED]: "" + (value | 0) };
}

provide(NumberInt.prototype, {
  valueOf() { return +this[STORED]; },
  toNumber() { return this.valueOf(); },
  toJSON() { return this.valueOf(); },
  toString() { return `NumberInt(${this[STORED]})`; },
});

function NumberLong(value = 0) {
  if (Number.isSafeInteger(value)) return long(value);
  const plain = value instanceof NumberLong ? digitsOf(value) : value?.valueOf();
  const isWhole = typeof plain === "string" ? /^[+-]?\d+$/.test(plain) : Number.isInteger(plain);
  if (!isWhole || BigInt(plain) !== BigInt.asIntN(64, BigInt(plain))) {
    throw new Error(`NumberLong takes a whole number of 64 bits, not ${tojson(value)}`);
  }
  return long(BigInt(plain));
}

const long = (digits) => longFrom(`{"$long":"${digits}"}`);
const longFrom = (storedText) => ({ __proto__: NumberLong.prototype, [STORED]: storedText });

function digitsOf(number) {
  return number[STORED].slice(number[STORED].indexOf(":") + 2, -2);
}

Object.defineProperties(NumberLong.prototype, {
  floatApprox: { enumerable: true, get() { return this.valueOf(); } },
  top: { enumerable: true, get() { return Number(BigInt.asUintN(32, BigInt(digitsOf(this)) >> 32n)); } },
  bottom: { enumerable: true, get() { return Number(BigInt.asUintN(32, BigInt(digitsOf(this)))); } },
  exactValueString: { enumerable: true, get() { return digitsOf(this); } },
});
provide(NumberLong.prototype, {
  valueOf() { return Number(digitsOf(this)); },
  toNumber() { return this.valueOf(); },
  toJSON() { return { $numberLong: digitsOf(this) }; },
  toString() {
    const isSmall = Math.abs(digitsOf(this)) < 2 ** 31;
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

Object.assign(NumberDecimal.prototype, {
  tojson: ownText,
  equals(other) { return bsonWoCompare(this, other) === 0; },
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
  toJSON() { return { $binary: this.base64(), $type: this.type.toString(16).padStart(2, "0") }; },
  toString() {
    if (this.type !== 4 || this.len !== 16) return `BinData(${this.type},"${this.base64()}")`;
    return `UUID("${this.hex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-")}")`;
  },
});

Object.assign(BinData.prototype, {
  tojson: ownText,
  subtype() { return this.type; },
  length() { return this.len; },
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

Object.assign(Timestamp.prototype, {
  tojson: ownText,
  getTime() { return this.t; },
  getInc() { return this.i; },
  toString() { return `Timestamp(${this.t}, ${this.i})`; },
  toStringIncomparable: ownText,
});
provide(Timestamp.prototype, {
  toJSON() { return { $timestamp: { t: this.t, i: this.i } }; },
});

/** MinKey is a value, its own constructor and its own class, all at once. */
function bound(name, tag) {
  const key = function () { return key; };
  key[STORED] = `{"${tag}":1}`;
  defineProperty(key, Symbol.hasInstance, { value: (value) => value === key });
  defineProperty(key, Symbol.toStringTag, { value: name });
  Object.setPrototypeOf(key, { __proto__: Function.prototype, singleton: key });
  provide(key, {
    name,
    constructor: key,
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
  return { __proto__: DBRef.prototype, $ref, $id, ...($db !== undefined && { $db }) };
}

Object.assign(DBRef.prototype, {
  fetch() {
    // eslint-disable-next-line no-undef -- The script's own `db`.
    const database = this.$db ? db.getSiblingDB(this.$db) : db;
    return database.getCollection(this.$ref).findOne({ _id: this.$id });
  },
  tojson: ownText,
  getDb() { return this.$db; },
  getCollection() { return this.$ref; },
  getRef() { return this.$ref; },
  getId() { return this.$id; },
  toString() {
    const parts = [this.$ref, this.$id, ...(this.$db ? [this.$db] : [])];
    return `DBRef(${parts.map((part) => tojson(part)).join(", ")})`;
  },
});

/** A document that begins with `$ref` and `$id` becomes a DBRef. Returns whether it did. */
function markReference(document) {
  const [first, second] = namesOf(document);
  const isReference = first === "$ref" && second === "$id" && typeof document.$ref === "string";
  if (isReference) Object.setPrototypeOf(document, DBRef.prototype);
  return isReference;
}

/** Only scripts have this, for a whole number that is to be saved as a double. */
function Double(value = 0) {
  return instance(Double, storeDouble(Number(value)));
}

provide(Double.prototype, {
  valueOf() { return load(this[STORED], false); },
  toJSON() { return this.valueOf(); },
  toString() { return `Double(${this.valueOf()})`; },
});

const ISO_DATE =
  /^\s*(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d(?:\.\d+)?))?)?(?:Z|([+-])(\d\d):?(\d\d)?)?)?\s*$/;

function ISODate(text) {
  if (text === undefined) return new Date();
  let time = rememberedIsoDates.get(text);
  if (time === undefined) {
    time = matchOf(USUAL_TIME, text) ? usualTime(`${text}`) : isoTime(text);
    if (typeof text === "string") rememberTime(rememberedIsoDates, text, time);
  }
  return new NativeDate(time);
}

const rememberedIsoDates = new Map();

function isoTime(text) {
  const match = matchOf(ISO_DATE, text);
  if (!match) throw new Error(`${tojson(text)} is not an ISO date, such as "2025-01-31T12:00Z"`);
  const [, year, month, day, hour = 0, minute = 0, second = 0, sign, hours = 0, minutes = 0] = match;
  const offset = (sign === "-" ? -1 : 1) * (hours * 60 + Number(minutes));
  const date = new NativeDate(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.setUTCHours(hour, minute - offset, 0, Math.round(second * 1000));
}

for (const type of [NumberInt, NumberLong, RegExp]) type.prototype.tojson = ownText;
Date.prototype.tojson = function () { return renderDate(this); };
provide(RegExp.prototype, {
  toJSON() { return { $regex: this.source, $options: this.flags }; },
});
for (const type of [ObjectId, NumberInt, NumberLong, NumberDecimal, BinData, Timestamp, DBRef]) {
  defineProperty(type.prototype, Symbol.toStringTag, { value: type.name });
}

/** The names that mongosh has for the types, which scripts use. */
function provideScriptTypes() {
  useScriptNumbers();
  provide(globalThis, {
    Double, Long: NumberLong, Int32: NumberInt, Decimal128: NumberDecimal,
    Binary: { createFromBase64: (digits, subtype = 0) => BinData(subtype, digits) },
  });
}

provide(globalThis, {
  ObjectId, NumberInt, NumberLong, NumberDecimal, BinData, HexData, UUID, MD5,
  Timestamp, MinKey, MaxKey, Code, DBRef, ISODate,
});
