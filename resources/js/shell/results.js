// The shell's result objects, and how a failed reply becomes an exception.

function errorOf({ errmsg, code, codeName, errInfo }, members = {}) {
  return Object.assign(new Error(errmsg), { code, errmsg }, definedFields({ codeName, errInfo }), members);
}

function checked(reply) {
  if (!reply.ok) throw errorOf(reply);
  return reply;
}

/** The reply, even a failure, unless its write may yet be rolled back. */
function undoubted(reply) {
  if (reply.writeConcernError) throw unconfirmed(reply.writeConcernError);
  return reply;
}

function confirmed(reply) {
  return undoubted(checked(reply));
}

function unconfirmed(doubt, members) {
  return errorOf({ ...doubt, errmsg: `the write was made, but is not confirmed: ${doubt.errmsg}` }, members);
}

function unsupported(feature) {
  return errorOf({ errmsg: `mapfold does not support ${feature}`, code: 115 });
}

/** Without the fields that were not given, which would be sent as null. */
function definedFields(fields) {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** The result, with members that only mongosh's has. It still prints as `mongo`'s does. */
function withUnlisted(result, members) {
  provide(result, members);
  return result;
}

class WriteResult {
  #counts;
  #reply;

  constructor(counts, reply) {
    Object.assign(this, { nInserted: 0, nUpserted: 0, nMatched: 0, nModified: 0, nRemoved: 0 }, counts);
    this.#counts = counts;
    this.#reply = reply;
  }

  getUpsertedId() { return this.#reply.upserted?.[0] ?? null; }
  hasWriteError() { return Boolean(this.#reply.writeErrors); }
  hasWriteConcernError() { return false; } // One is thrown.
  getWriteConcernError() { return null; }
  getWriteError() {
    const [error] = this.#reply.writeErrors ?? [];
    return error ? definedFields({ code: error.code, errmsg: error.errmsg, errInfo: error.errInfo }) : null;
  }

  tojson(indent, oneLine) {
    const error = this.getWriteError(); // Its errInfo quotes the document, and errmsg has the gist.
    const more = { _id: this.getUpsertedId()?._id, writeError: error ? { code: error.code, errmsg: error.errmsg } : undefined };
    return tojson({ ...this.#counts, ...definedFields(more) }, indent, oneLine || undefined);
  }
  toString() { return `WriteResult(${this.tojson()})`; }
  shellPrint() { print(this.toString()); }
}

class BulkWriteResult {
  constructor() {
    const counts = { nInserted: 0, nUpserted: 0, nMatched: 0, nModified: 0, nRemoved: 0 };
    Object.assign(this, { writeErrors: [], writeConcernErrors: [], ...counts, upserted: [] });
  }

  hasWriteErrors() { return this.writeErrors.length > 0; }
  hasWriteConcernError() { return this.writeConcernErrors.length > 0; }
  getWriteConcernError() { return this.writeConcernErrors[0] ?? null; }
  getWriteErrors() { return this.writeErrors; }
  getWriteErrorCount() { return this.writeErrors.length; }
  getUpsertedIds() { return this.upserted; }
  toString() { return `BulkWriteResult(${tojson(this)})`; }
  shellPrint() { print(this.toString()); }
}

class MapReduceResult {
  #output;

  constructor(database, reply) {
    Object.assign(this, reply);
    const { result } = reply;
    if (typeof result === "string") this.#output = database.getCollection(result);
    else if (result) this.#output = database.getSiblingDB(result.db).getCollection(result.collection);
  }

  find(...parameters) { return this.results ?? this.#output.find(...parameters); }
  drop() { return this.#output?.drop(); }
  convertToSingleObject() {
    return Object.fromEntries(Array.from(this.find(), (row) => [row._id, row.value]));
  }
}
