// Cursors: `DBCommandCursor` reads a reply's batches, and `DBQuery` first builds its `find`.

let unfinishedCursor = null;

class DBCommandCursor {
  #database;
  #cursor;
  #batch = [];
  #position = 0;
  #isPretty = false;
  #printed = [];

  /** Without a reply, `_send` supplies it when the first document is wanted. */
  constructor(database, reply) {
    this.#database = database;
    if (reply) this.#take(reply);
  }

  #take(reply) {
    this.#cursor = confirmed(reply).cursor;
    this.#batch = this.#batch.slice(this.#position).concat(this.#cursor.firstBatch ?? this.#cursor.nextBatch);
    this.#position = 0;
  }

  get #isOpen() { return Boolean(this.#cursor) && Number(this.#cursor.id) !== 0; }
  get #collection() { return this.#cursor.ns.slice(this.#cursor.ns.indexOf(".") + 1); }

  _isTailable() { return false; }
  hasNext() { return this.#hasAhead(0); }

  /** Whether a document follows the next `count`. */
  #hasAhead(count) {
    if (!this.#cursor) this.#take(this._send());
    while (this.objsLeftInBatch() <= count && this.#isOpen) {
      const more = { getMore: this.#cursor.id, collection: this.#collection, batchSize: 2000 };
      this.#take(this.#database.runCommand(more));
      if (this._isTailable()) break; // It stays open at the end, for documents yet to come.
    }
    return this.objsLeftInBatch() > count;
  }

  /** The documents that it has printed, and then the rest, which stay to be read. */
  *_rows() {
    yield* this.#printed;
    for (let ahead = 0; this.#hasAhead(ahead); ahead++) yield this.#batch[this.#position + ahead];
  }

  next() {
    if (!this.hasNext()) throw new Error("the cursor has no more documents");
    return this.#batch[this.#position++];
  }

  close() {
    if (this.#isOpen) this.#database.runCommand({ killCursors: this.#collection, cursors: [this.#cursor.id] });
    this.#batch = [];
    this.#take({ ok: 1, cursor: { id: 0, firstBatch: [] } });
  }

  *[Symbol.iterator]() { while (this.hasNext()) yield this.next(); }
  objsLeftInBatch() { return this.#batch.length - this.#position; }
  isClosed() { return Boolean(this.#cursor) && !this.#isOpen; }
  isExhausted() { return this.isClosed() && !this.objsLeftInBatch(); }
  forEach(visit) { while (this.hasNext()) visit(this.next()); }
  tryNext() { return this.hasNext() ? this.next() : null; }
  /** An array, as in `mongo`. In mongosh it is a cursor, so it takes `toArray` too. */
  map(convert) {
    const values = Array.from(this, (document) => convert(document));
    return withUnlisted(values, { toArray: () => values });
  }
  toTable() { toTable(this); }
  toArray() { return Array.from(this); }
  itcount() {
    let count = 0;
    this.forEach(() => count++);
    return count;
  }
  pretty() {
    this.#isPretty = true;
    return this;
  }

  shellPrint() {
    for (let shown = 0; shown < DBQuery.shellBatchSize && this.hasNext(); shown++) {
      const document = this.next();
      this.#printed.push(document);
      print(this.#isPretty ? tojson(document) : tojson(document, "", true));
    }
    unfinishedCursor = this.hasNext() ? this : null;
    if (unfinishedCursor) print('Type "it" for more');
  }
}

class DBQuery extends DBCommandCursor {
  static shellBatchSize = 20;
  static Option = { tailable: 2, slaveOk: 4, oplogReplay: 8, noTimeout: 16, awaitData: 32, exhaust: 64, partial: 128 };
  #collection;
  #command;
  #isSent = false;
  #all;

  constructor(collection, command) {
    super(collection.getDB());
    this.#collection = collection;
    this.#command = definedFields(command);
  }

  _send() {
    this.#isSent = true;
    return this.#collection.getDB().runCommand(this.#command);
  }

  #with(fields) {
    if (this.#isSent) throw new Error("this query has already run; call find again");
    Object.assign(this.#command, definedFields(fields));
    return this;
  }

  sort(sort, direction = 1) { return this.#with({ sort: typeof sort === "string" ? { [sort]: direction } : sort }); }
  skip(skip) { return this.#with({ skip }); }
  limit(limit) { return this.#with({ limit: limit && Math.abs(limit) }); }
  hint(hint) { return this.#with({ hint }); }
  projection(projection) { return this.#with({ projection }); }
  project(projection) { return this.projection(projection); }
  batchSize(batchSize) { return this.#with({ batchSize }); }
  maxTimeMS(maxTimeMS) { return this.#with({ maxTimeMS }); }
  comment(comment) { return this.#with({ comment }); }
  collation(collation) { return this.#with({ collation }); }
  min(min) { return this.#with({ min }); }
  max(max) { return this.#with({ max }); }
  _isTailable() { return Boolean(this.#command.tailable); }
  tailable() { return this.#with({ tailable: true }); }
  returnKey() { return this.#with({ returnKey: true }); }
  showRecordId() { return this.#with({ showRecordId: true }); }
  allowDiskUse() { return this.#with({ allowDiskUse: true }); }
  noCursorTimeout() { return this.#with({ noCursorTimeout: true }); }
  readPref() { return this; }
  /** The other flags concern replicas, shards and the network. */
  addOption(flags) {
    const { tailable, awaitData, noTimeout } = DBQuery.Option;
    if (flags & (tailable | awaitData)) this.tailable();
    return flags & noTimeout ? this.noCursorTimeout() : this;
  }
  help() { print(`Methods of a cursor: ${[...new Set([DBQuery, DBCommandCursor].flatMap(methodsOf))].sort().join(", ")}`); }
  clone() { return new DBQuery(this.#collection, this.#command); }

  count(withinSkipAndLimit = false) {
    const { filter, skip, limit, hint, collation, maxTimeMS } = this.#command;
    const range = withinSkipAndLimit ? { skip, limit } : {};
    return this.#collection.count(filter, definedFields({ ...range, hint, collation, maxTimeMS }));
  }
  size() { return this.count(true); }
  toArray() { return (this.#all ??= super.toArray()); }
  length() { return this.toArray().length; }

  explain(verbosity) { return explainCommand(this.#collection.getDB(), this.#command, verbosity); }

  toString() { return `DBQuery: ${this.#collection} -> ${tojson(this.#command.filter)}`; }
  tojson() { return this.toString(); }
}

// `cursor[3]` is its fourth document. Only names that a cursor lacks get as far as this proxy.
Object.setPrototypeOf(DBCommandCursor.prototype, new Proxy({}, {
  get(base, name, cursor) {
    const isIndex = typeof name === "string" && /^\d+$/.test(name) && cursor instanceof DBQuery;
    return isIndex ? cursor.toArray()[name] : (base[name] ?? refusalOf("cursor", name));
  },
}));
