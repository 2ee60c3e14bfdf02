// A collection's writing methods. The old ones report a failed write; the new ones throw it.
// All throw for a write that a server has not confirmed.

function requireDocument(value, what) {
  if (!isPlain(value)) throw new TypeError(`${what} must be a document, not ${tojson(value)}`);
  return value;
}

/** A string is JavaScript for `$where`, as is a function, and an ObjectId stands for `_id`. */
function filterOf(query) {
  if (query instanceof ObjectId) return { _id: query };
  if (typeof query === "string" && /^[0-9a-f]{24}$/i.test(query)) return { _id: ObjectId(query) };
  if (typeof query === "string" || typeof query === "function") return { $where: query };
  return requireDocument(query, "a query");
}

function withId(document) {
  if (requireDocument(document, "what is inserted")._id !== undefined) return document;
  const copy = objectOf([["_id", ObjectId()], ...Object.entries(document).filter(([name]) => name !== "_id")]);
  if (otherTyped.has(document)) otherTyped.set(copy, otherTyped.get(document));
  return copy;
}

function hasOperators(change) {
  return isArray(requireDocument(change, "an update")) || namesOf(change)[0]?.[0] === "$";
}

function operatorsOnly(change) {
  if (!hasOperators(change)) throw new Error("this update needs operators such as $set; or use replaceOne");
  return change;
}

function replacementOnly(change) {
  if (hasOperators(change)) throw new Error("a replacement cannot hold operators such as $set");
  return change;
}

// Statements, as [the command, the statement].
const inserting = (document) => ["insert", withId(document)];
const updating = (query, u, options) => ["update", { q: filterOf(query), u, ...options }];
const deleting = (query, limit, options) => ["delete", { q: filterOf(query), limit, ...options }];

const OPERATIONS = {
  __proto__: null,
  insertOne: ({ document }) => inserting(document),
  updateOne: ({ filter, update, ...rest }) => updating(filter, operatorsOnly(update), rest),
  updateMany: ({ filter, update, ...rest }) => updating(filter, operatorsOnly(update), { ...rest, multi: true }),
  replaceOne: ({ filter, replacement, ...rest }) => updating(filter, replacementOnly(replacement), rest),
  deleteOne: ({ filter, ...rest }) => deleting(filter, 1, rest),
  deleteMany: ({ filter, ...rest }) => deleting(filter, 0, rest),
};

const STATEMENT_LISTS = { insert: "documents", update: "updates", delete: "deletes" };
const STATEMENTS_AT_ONCE = 100000;

function countsOf(kind, { n, nModified, upserted = [] }) {
  if (kind === "update") return { nMatched: n - upserted.length, nUpserted: upserted.length, nModified };
  return kind === "insert" ? { nInserted: n } : { nRemoved: n };
}

function sendWrites(collection, kind, statements, options) {
  return checked(collection.runCommand(kind, { [STATEMENT_LISTS[kind]]: statements, ...options }));
}

function writeOne(collection, [kind, statement], options) {
  const reply = undoubted(sendWrites(collection, kind, [statement], options));
  return new WriteResult(countsOf(kind, reply), reply);
}

function writeMany(collection, writes, options = {}) {
  const result = new BulkWriteResult();
  for (let start = 0, end = 0; start < writes.length; start = end) {
    const [kind] = writes[start];
    while (writes[end]?.[0] === kind && end - start < STATEMENTS_AT_ONCE) end++;
    const statements = writes.slice(start, end).map(([, statement]) => statement);
    const reply = sendWrites(collection, kind, statements, options);
    for (const [name, count] of Object.entries(countsOf(kind, reply))) result[name] += count;
    for (const { index, _id } of reply.upserted ?? []) result.upserted.push({ index: start + index, _id });
    for (const { index, code, errmsg, errInfo } of reply.writeErrors ?? []) {
      result.writeErrors.push(definedFields({ index: start + index, code, errmsg, errInfo, op: statements[index] }));
    }
    if (reply.writeConcernError) result.writeConcernErrors.push(reply.writeConcernError);
    if (result.hasWriteErrors() && (options.ordered ?? true)) break;
  }
  if (result.hasWriteConcernError()) throw unconfirmed(result.getWriteConcernError(), result);
  return result;
}

function writeOrThrow(collection, writes, options) {
  const result = writeMany(collection, writes, options);
  if (result.hasWriteErrors()) throw errorOf(result.writeErrors[0], result);
  return result;
}

function changeOrThrow(collection, operation, fields, { writeConcern, ...options } = {}) {
  const write = OPERATIONS[operation]({ ...fields, ...options });
  const result = writeOrThrow(collection, [write], definedFields({ writeConcern }));
  if (write[0] === "delete") return { acknowledged: true, deletedCount: result.nRemoved };
  const counts = { matchedCount: result.nMatched, modifiedCount: result.nModified };
  const upsertedId = result.upserted[0]?._id;
  return withUnlisted(definedFields({ acknowledged: true, ...counts, upsertedId }), {
    upsertedCount: result.nUpserted,
    insertedId: upsertedId ?? null,
  });
}

function modifyOne(collection, query, change, { projection, returnNewDocument, returnDocument, ...rest } = {}) {
  const isNew = returnDocument ? returnDocument === "after" : returnNewDocument;
  return collection.findAndModify(definedFields({ query: filterOf(query), ...change, fields: projection, new: isNew, ...rest }));
}

function bulkOf(collection, ordered) {
  const writes = [];
  const find = (query, options = {}) => ({
    upsert: () => find(query, { ...options, upsert: true }),
    arrayFilters: (arrayFilters) => find(query, { ...options, arrayFilters }),
    update: (change) => void writes.push(updating(query, operatorsOnly(change), { ...options, multi: true })),
    updateOne: (change) => void writes.push(updating(query, change, options)),
    replaceOne: (change) => void writes.push(updating(query, replacementOnly(change), options)),
    remove: () => void writes.push(deleting(query, 0)),
    removeOne: () => void writes.push(deleting(query, 1)),
  });
  return {
    insert: (document) => void writes.push(inserting(document)),
    find: (query) => find(query),
    execute: (writeConcern) => writeOrThrow(collection, writes.splice(0), definedFields({ ordered, writeConcern })),
  };
}

const WRITING_METHODS = {
  insert(documents, options) {
    if (isArray(documents)) return writeMany(this, documents.map(inserting), options);
    return writeOne(this, inserting(documents), options);
  },
  save(document, options) {
    if (isArray(requireDocument(document, "what is saved"))) return this.insert(document, options);
    if (document._id !== undefined) {
      const query = { _id: document._id };
      if (otherTyped.has(document)) otherTyped.set(query, otherTyped.get(document));
      return this.update(query, document, { ...options, upsert: true });
    }
    document._id = ObjectId();
    return this.insert(document, options);
  },
  update(query, change, upsert, multi) {
    if (isPlain(upsert) && multi !== undefined) throw new Error("put multi among update's options");
    const { writeConcern, ...options } = isPlain(upsert) ? upsert : { upsert: Boolean(upsert), multi: Boolean(multi) };
    return writeOne(this, updating(query, requireDocument(change, "an update"), options), definedFields({ writeConcern }));
  },
  remove(query, choice) {
    if (query === undefined) throw new Error("remove needs a query; {} removes every document");
    const { justOne, writeConcern, ...options } = isPlain(choice) ? choice : { justOne: choice };
    return writeOne(this, deleting(query, justOne ? 1 : 0, options), definedFields({ writeConcern }));
  },

  insertOne(document, options) {
    return { acknowledged: true, insertedId: this.insertMany([document], options).insertedIds[0] };
  },
  insertMany(documents, options) {
    if (!isArray(documents)) throw new TypeError("insertMany takes an array of documents");
    const writes = documents.map(inserting);
    writeOrThrow(this, writes, options);
    return { acknowledged: true, insertedIds: writes.map(([, document]) => document._id) };
  },
  updateOne(filter, update, options) { return changeOrThrow(this, "updateOne", { filter, update }, options); },
  updateMany(filter, update, options) { return changeOrThrow(this, "updateMany", { filter, update }, options); },
  replaceOne(filter, replacement, options) {
    return changeOrThrow(this, "replaceOne", { filter, replacement }, options);
  },
  deleteOne(filter, options) { return changeOrThrow(this, "deleteOne", { filter }, options); },
  deleteMany(filter, options) { return changeOrThrow(this, "deleteMany", { filter }, options); },

  bulkWrite(operations, options) {
    const writes = operations.map((operation) => {
      const [name] = namesOf(operation);
      if (!OPERATIONS[name]) throw new Error(`bulkWrite takes ${namesOf(OPERATIONS).join(", ")}, not ${name}`);
      return OPERATIONS[name](operation[name]);
    });
    const result = writeOrThrow(this, writes, options);
    const inserted = writes.flatMap(([kind, { _id }], index) => (kind === "insert" ? [[index, _id]] : []));
    const summary = {
      acknowledged: true,
      deletedCount: result.nRemoved,
      insertedCount: result.nInserted,
      matchedCount: result.nMatched,
      upsertedCount: result.nUpserted,
      insertedIds: Object.fromEntries(inserted),
      upsertedIds: Object.fromEntries(result.upserted.map(({ index, _id }) => [index, _id])),
    };
    return withUnlisted(summary, { modifiedCount: result.nModified });
  },
  initializeOrderedBulkOp() { return bulkOf(this, true); },
  initializeUnorderedBulkOp() { return bulkOf(this, false); },

  findAndModify(options) { return confirmed(this.runCommand("findAndModify", options)).value; },
  findOneAndDelete(query, options) { return modifyOne(this, query, { remove: true }, options); },
  findOneAndUpdate(query, change, options) { return modifyOne(this, query, { update: operatorsOnly(change) }, options); },
  findOneAndReplace(query, change, options) {
    return modifyOne(this, query, { update: replacementOnly(change) }, options);
  },
};
