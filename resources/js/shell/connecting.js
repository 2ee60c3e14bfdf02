// `new Mongo(…)` and `connect(…)`. They open nothing, so they work only for the shell's own connection.

const LOCAL_SERVER = "localhost:27017";
let ownHosts = [];

/** A workspace stands in for the local server. */
function noteHosts(hosts) {
  ownHosts = hostsIn(isOnServer ? hosts : LOCAL_SERVER);
}

function hostsIn(list) {
  return list.toLowerCase().split(",").filter(Boolean).map((host) => {
    const [, name, port = "27017"] = /^(.*?)(?::(\d+))?$/s.exec(host);
    return `${["127.0.0.1", "[::1]"].includes(name) ? "localhost" : name}:${port}`;
  });
}

/** The hosts and the database in a URI or in `HOST:PORT/NAME`. */
function addressIn(text) {
  const [, hosts, name] = /^(?:mongodb(?:\+srv)?:\/\/)?(?:.*@)?([^/?]*)\/?([^?]*)/s.exec(text);
  return { hosts, name };
}

function Mongo(address = LOCAL_SERVER) {
  const { hosts } = addressIn(String(address));
  if (hostsIn(hosts || LOCAL_SERVER).every((host) => ownHosts.includes(host))) return connection;
  throw unsupported(`connecting a script to ${hosts}; run it on that server, or use db.getSiblingDB(NAME)`);
}

function connect(address) {
  const text = /[/:]/.test(address) ? address : `${LOCAL_SERVER}/${address}`;
  return Mongo(text).getDB(addressIn(text).name || "test");
}
