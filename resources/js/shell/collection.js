// `db.NAME`: reading, map/reduce and administration. writes.js has the rest.

/** `owner`, on which any unknown name is a collection. Calling one says that it is no method. */
function withCollections(owner, collectionNamed, label) {
  // `await` would take whatever has a `then` for a promise.
  const isOwn = (name) => typeof name === "symbol" || name in owner || name[0] === "_" || name === "then";
  return new Proxy(() => {}, {
    get: (_, name) => (isOwn(name) ? owner[name] : collectionNamed(name)),
    set: (_, name, value) => Reflect.set(owner, name, value),
    getPrototypeOf: () => Object.getPrototypeOf(owner),
    apply(_, receiver, parameters) {
      const path = label.split(".");
      const method = refusalOf(path.length > 2 ? "collection" : "db", path.at(-1));
      if (method) return method.apply(receiver, parameters);
      throw new TypeError(`${label} is not a method that this shell has`);
    },
  });
}

function methodsOf(type) {
  return Object.getOwnPropertyNames(type.prototype).filter((name) => !/^(_|constructor$|tojson$|toJSON$|shellPrint$)/.test(name));
}

function indexName(key) {
  return Object.entries(key).map(([field, kind]) => `${field}_${kind.valueOf()}`).join("_");
}

function jobFields(map, reduce, options) {
  return { map, reduce, ...(typeof options === "string" ? { out: options } : requireDocument(options, "mapReduce's options")) };
}

class DBCollection {
  constructor(database, name) {
    this._db = database;
    this._name = name;
    return withCollections(this, (part) => database.getCollection(`${name}.${part}`), `db.${name}`);
  }

  getDB() { return this._db; }
  getMongo() { return connection; }
  getName() { return this._name; }
  getFullName() { return `${this._db.getName()}.${this._name}`; }
  getCollection(part) { return this._db.getCollection(`${this._name}.${part}`); }
  toString() { return this.getFullName(); }
  tojson() { return this.getFullName(); }
  toJSON() { return this.getFullName(); }
  shellPrint() { print(this.getFullName()); }
  help() { print(`Methods of a collection: ${methodsOf(DBCollection).sort().join(", ")}`); }
  runCommand(name, fields) {
    return this._db.runCommand(typeof name === "string" ? { [name]: this._name, ...fields } : name);
  }

  find(query, projection, limit, skip) {
    const command = { find: this._name, filter: filterOf(query ?? {}), projection: projection ?? undefined };
    return new DBQuery(this, { ...command, ...(isPlain(limit) ? limit : { limit, skip }) });
  }
  findOne(query, projection, options) {
    const cursor = this.find(query, projection, { ...options, limit: 1, singleBatch: true });
    return cursor.hasNext() ? cursor.next() : null;
  }
  count(query, options) {
    return Number(checked(this.runCommand("count", { query: filterOf(query ?? {}), ...options })).n);
  }
  countDocuments(query, options) { return this.count(query, options); }
  estimatedDocumentCount(options) { return this.count({}, options); }
  distinct(key, query, options) {
    return checked(this.runCommand("distinct", { key, query: filterOf(query ?? {}), ...options })).values;
  }
  aggregate(...parameters) {
    const [pipeline, { explain, ...options } = {}] = isArray(parameters[0]) ? parameters : [parameters];
    const command = { aggregate: this._name, pipeline, cursor: {}, ...options };
    const explained = (verbosity) => explainCommand(this._db, command, verbosity);
    if (explain) return explained(explain === true ? undefined : explain);
    return withUnlisted(new DBCommandCursor(this._db, this._db.runCommand(command)), { explain: explained });
  }
  explain(verbosity) { return explainable(this, verbosity); }

  mapReduce(map, reduce, options = {}) {
    return new MapReduceResult(this._db, confirmed(this.runCommand("mapReduce", jobFields(map, reduce, options))));
  }
  group({ reduce, keyf, ...rest }) {
    const group = definedFields({ ns: this._name, $reduce: reduce, $keyf: keyf, ...rest });
    return checked(this._db.runCommand({ group })).retval;
  }

  createIndexes(keys, options) {
    const indexes = keys.map((key) => ({ key, name: indexName(requireDocument(key, "an index's key")), ...options }));
    return confirmed(this.runCommand("createIndexes", { indexes }));
  }
  createIndex(key, options) { return this.createIndexes([key], options === true ? { unique: true } : options); }
  ensureIndex(key, options) { return this.createIndex(key, options); }
  dropIndex(index) { return undoubted(this.runCommand("dropIndexes", { index })); }
  dropIndexes(index = "*") { return checked(this.dropIndex(index)); }
  hideIndex(index) { return this._setHidden(index, true); }
  unhideIndex(index) { return this._setHidden(index, false); }
  _setHidden(index, hidden) {
    return confirmed(this.runCommand("collMod", { index: { [isPlain(index) ? "keyPattern" : "name"]: index, hidden } }));
  }
  getIndexes() {
    const reply = this.runCommand("listIndexes");
    return reply.codeName === "NamespaceNotFound" ? [] : new DBCommandCursor(this._db, reply).toArray();
  }
  getIndices() { return this.getIndexes(); }
  getIndexSpecs() { return this.getIndexes(); }
  getIndexKeys() { return this.getIndexes().map(({ key }) => key); }

  exists() { return this._db.getCollectionInfos({ name: this._name })[0] ?? null; }
  drop() { return Boolean(this.exists() && confirmed(this.runCommand("drop"))); }
  renameCollection(name, dropTarget = false) {
    const to = `${this._db.getName()}.${name}`;
    return undoubted(this._db.adminCommand({ renameCollection: this.getFullName(), to, dropTarget }));
  }
  stats(scale) { return this.runCommand("collStats", isPlain(scale) ? scale : definedFields({ scale })); }
  dataSize() { return checked(this.stats()).size; }
  storageSize() { return checked(this.stats()).storageSize; }
  totalIndexSize() { return checked(this.stats()).totalIndexSize; }
  totalSize() { return checked(this.stats()).totalSize; }
  isCapped() { return Boolean(this.exists()?.options?.capped); }
}

provide(DBCollection.prototype, { ...WRITING_METHODS, ...SECONDARY_READS });
