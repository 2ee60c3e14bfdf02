// The administration that a workspace refuses and a server can answer.

const onAdmin = (command) => connection.adminCommand(command);
const asking = (name) => (fields) => onAdmin({ [name]: 1, ...fields });

const SERVER_METHODS = {
  __proto__: null,
  "db.serverStatus": asking("serverStatus"),
  "db.hostInfo": asking("hostInfo"),
  "db.serverCmdLineOpts": asking("getCmdLineOpts"),
  "db.hello": asking("hello"),
  "db.isMaster": asking("isMaster"),
  "db.currentOp": (filter) => onAdmin({ currentOp: 1, ...(filter === true ? { $all: true } : filter) }),
  "db.killOp": (op) => onAdmin({ killOp: 1, op }),
  "rs.status": asking("replSetGetStatus"),
  "rs.conf": () => checked(onAdmin("replSetGetConfig")).config,
  "sh.enableSharding": (name) => onAdmin({ enableSharding: name }),
  "sh.shardCollection": (name, key, unique, options) =>
    onAdmin({ shardCollection: name, key, ...definedFields({ unique }), ...options }),
};

/** What `mongo` has and this shell has not: a server's method, or else a function that refuses. */
function absentMethod(label, advice) {
  if (isOnServer && SERVER_METHODS[label]) return SERVER_METHODS[label];
  const instead = isOnServer ? "on a server, use its command with db.runCommand or db.adminCommand" : advice;
  return () => { throw unsupported(`${label}(); ${instead}`); };
}
