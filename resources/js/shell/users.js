// Users and roles. A workspace has none, so there a change is skipped with a note, and a script goes on.
// No message here may quote an argument, since that may hold a password.

function skipInWorkspace(method) {
  print(`db.${method}() is skipped, since a workspace has no users or roles`);
  return { ok: 1 };
}

/** The command for a document that has the user's or the role's name in this field. */
function creation(command, field, document) {
  if (typeof document?.[field] !== "string") throw new TypeError(`${command} takes a document with the field "${field}"`);
  const { [field]: name, passwordDigestor, ...rest } = document;
  if (passwordDigestor === "client") throw unsupported('passwordDigestor: "client"; leave it to the server');
  return { [command]: name, ...rest };
}

// Each method's command. A write concern may follow these arguments.
const USER_CHANGES = {
  createUser: (user) => creation("createUser", "user", user),
  updateUser: (name, fields) => ({ updateUser: name, ...fields }),
  changeUserPassword: (name, pwd) => ({ updateUser: name, pwd }),
  dropUser: (name) => ({ dropUser: name }),
  removeUser: (name) => ({ dropUser: name }),
  dropAllUsers: () => ({ dropAllUsersFromDatabase: 1 }),
  grantRolesToUser: (name, roles) => ({ grantRolesToUser: name, roles }),
  revokeRolesFromUser: (name, roles) => ({ revokeRolesFromUser: name, roles }),
  createRole: (role) => creation("createRole", "role", role),
  updateRole: (name, fields) => ({ updateRole: name, ...fields }),
  dropRole: (name) => ({ dropRole: name }),
  dropAllRoles: () => ({ dropAllRolesFromDatabase: 1 }),
  grantRolesToRole: (name, roles) => ({ grantRolesToRole: name, roles }),
  revokeRolesFromRole: (name, roles) => ({ revokeRolesFromRole: name, roles }),
  grantPrivilegesToRole: (name, privileges) => ({ grantPrivilegesToRole: name, privileges }),
  revokePrivilegesFromRole: (name, privileges) => ({ revokePrivilegesFromRole: name, privileges }),
};

const usersOf = (database, usersInfo, options) => (isOnServer ? checked(database.runCommand({ usersInfo, ...options })).users : []);
const rolesOf = (database, rolesInfo, options) => (isOnServer ? checked(database.runCommand({ rolesInfo, ...options })).roles : []);

const USER_METHODS = {
  getUsers(options) { return usersOf(this, 1, options); },
  getUser(name, options) { return usersOf(this, name, options)[0] ?? null; },
  getRoles(options) { return rolesOf(this, 1, options); },
  getRole(name, options) { return rolesOf(this, name, options)[0] ?? null; },
};
for (const [method, commandOf] of Object.entries(USER_CHANGES)) {
  USER_METHODS[method] = function (...given) {
    const concern = definedFields({ writeConcern: given[commandOf.length] });
    const command = definedFields({ ...commandOf(...given), ...concern });
    return isOnServer ? confirmed(this.runCommand(command)) : skipInWorkspace(method);
  };
}

/** `db.auth` and `db.logout` are not among the methods, since a collection may have such a name. */
function loginMethod(method) {
  return () => {
    if (isOnServer) throw unsupported(`db.${method}(); the connection's URI or settings give the login`);
    return skipInWorkspace(method).ok;
  };
}
