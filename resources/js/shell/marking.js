// The call of a pipeline or a saved query. core/javascript/script/query_ending.py marks it in the
// text, so that its command can be told from the script's other reads, whenever it is sent.

let unsentQuery = null;

class MarkedDB extends DB {
  runCommand(command, fields) {
    if (!isPlain(command) || !["aggregate", "find"].includes(Object.keys(command)[0])) {
      return super.runCommand(command, fields);
    }
    unsentQuery = null;
    return super.runCommand({ ...command, $step: callStack().lines });
  }
}

class MarkedCollection extends DBCollection {
  find(...parameters) { return (unsentQuery = super.find(...parameters)); }
}

hooks.marked = (owner) => {
  if (owner instanceof DB) return new MarkedDB(owner.getName());
  if (!(owner instanceof DBCollection)) return owner;
  return new MarkedCollection(new MarkedDB(owner.getDB().getName()), owner.getName());
};

// A script may end with a `find` whose cursor nothing reads.
hooks.sendQuery = () => void unsentQuery?.hasNext();
