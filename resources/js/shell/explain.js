// `db.NAME.explain()`, whose methods give the plan of their command in place of its result.

function explainCommand(database, explain, verbosity) {
  if (typeof verbosity !== "string") verbosity = verbosity ? "allPlansExecution" : "queryPlanner";
  return checked(database.runCommand({ explain, verbosity }));
}

function explainable(collection, verbosity) {
  const plan = (name, fields) => explainCommand(collection.getDB(), { [name]: collection.getName(), ...fields }, verbosity);
  const writePlan = ([kind, statement]) => plan(kind, { [STATEMENT_LISTS[kind]]: [statement] });
  return {
    find(...parameters) {
      const query = collection.find(...parameters);
      const finish = () => query.explain(verbosity);
      return Object.assign(query, { finish, shellPrint: () => print(tojson(finish())) });
    },
    aggregate: (pipeline, options) => plan("aggregate", { pipeline, cursor: {}, ...options }),
    count: (query, options) => plan("count", { query: filterOf(query ?? {}), ...options }),
    distinct: (key, query, options) => plan("distinct", { key, query: filterOf(query ?? {}), ...options }),
    mapReduce: (map, reduce, options = {}) => plan("mapReduce", { out: { inline: 1 }, ...jobFields(map, reduce, options) }),
    findAndModify: (options) => plan("findAndModify", options),
    update: (query, change, options) => writePlan(updating(query, change, isPlain(options) ? options : { upsert: Boolean(options) })),
    remove: (query, choice) => writePlan(deleting(query, (isPlain(choice) ? choice.justOne : choice) ? 1 : 0)),
  };
}
