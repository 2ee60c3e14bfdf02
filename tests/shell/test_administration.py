import secrets
from contextlib import closing

import pymongo
import pytest

import mapfold
from mapfold import Error
from mapfold.cli import main
from mapfold.core.credentials import without_credentials
from mapfold.core.remote.database import RemoteDatabase

SEED = """
if (!db.getUser("clerk")) db.createUser({user: "clerk", pwd: "hunter2", roles: ["readWrite"]});
db.tins.insertOne({});
print(db.getUsers().length, db.tins.countDocuments());
"""


@pytest.fixture
def remote(secured):
    with mapfold.open(secured).use(f"test_{secrets.token_hex(6)}") as database:
        yield database


def test_a_workspace_says_that_it_has_no_users_and_goes_on(db, shell_on):
    run = shell_on(db)
    skipped = "db.createUser() is skipped, since a workspace has no users or roles"
    assert run(SEED, script=True) == [skipped, "0 1"]
    assert run("show users") == ["a workspace has no users"]
    assert run("db.auth('clerk', 'hunter2')") == [skipped.replace("createUser", "auth"), "1"]
    assert run("db.auth.countDocuments()") == ["0"]


def test_users_and_roles_on_a_server(remote, shell_on):
    run = shell_on(remote)

    def log_in(password):
        login = {"username": "clerk", "password": password, "authSource": remote.default_database}
        with pymongo.MongoClient(remote.hosts, **login) as client:
            return client[remote.default_database].tins.count_documents({})

    assert run(SEED, script=True) == ["1 1"]
    assert log_in("hunter2") == 1
    run("db.changeUserPassword('clerk', 'hunter3', {w: 1})")
    assert log_in("hunter3") == 1
    run("""
        db.createRole({role: "peek", privileges: [], roles: []})
        finding = [{resource: {db: db.getName(), collection: "tins"}, actions: ["find"]}]
        db.grantPrivilegesToRole("peek", finding)
        db.grantRolesToUser("clerk", ["peek"])
        db.revokeRolesFromUser("clerk", ["readWrite"])
        db.updateUser("clerk", {customData: {desk: 4}})
    """)
    [user] = run("show users")
    assert '"peek"' in user
    assert '"desk" : 4' in user
    assert "readWrite" not in user
    assert run("db.getRole('peek', {showPrivileges: true}).privileges[0].actions") == ['[ "find" ]']
    assert any('"dbOwner"' in role for role in run("show roles"))
    run("db.dropUser('clerk'); db.dropAllRoles()")
    assert run("print(db.getUser('clerk'), db.getRoles())") == ["null [ ]"]


def test_no_password_is_in_an_error_or_a_history(remote, secured, shell_on):
    shell_on(remote)(SEED)
    name = remote.default_database
    with (
        mapfold.open(f"mongodb://clerk:hunter2@{remote.hosts}/{name}") as narrow,
        closing(RemoteDatabase(secured, read_only=True)) as read_only,
    ):
        assert shell_on(read_only.use(name))("db.getUsers().length") == ["1"]
        for database, reason in ((narrow, "authorized"), (read_only.use(name), "read-only")):
            run = shell_on(database)
            for text in [
                "db.createUser({user: 'eve', pwd: 'hunter9', roles: []})",
                "db.updateUser('clerk', {pwd: 'hunter9'})",
                "db.changeUserPassword('clerk', 'hunter9')",
            ]:
                with pytest.raises(Error, match=reason) as caught:
                    run(text)
                assert "hunter9" not in str(caught.value)
                assert without_credentials([text]) == []
    run = shell_on(remote)
    for call in ["createUser({name: 'e', pwd: 'hunter9'})", "auth('e', 'hunter9')"]:
        with pytest.raises(Error) as caught:
            run(f"db.{call}")
        assert "hunter9" not in str(caught.value)


def test_rules_views_and_operations_on_a_server(remote, shell_on):
    run = shell_on(remote)
    run("""
        db.createCollection("c", {validator: {$jsonSchema: {properties: {age: {minimum: 0}}}}})
        db.c.insertOne({age: 4})
        db.createView("young", "c", [{$match: {age: {$lt: 9}}}])
        db.c.createIndex({age: 1})
        db.c.hideIndex({age: 1})
    """)
    assert run("db.getCollectionInfos({type: 'view'})[0].options.viewOn") == ["c"]
    assert run("db.young.countDocuments()\ndb.c.getIndexes()[1].hidden") == ["1", "true"]
    assert run("db.c.unhideIndex('age_1').hidden_new") == ["false"]
    rule = "age must be at least 0, but is -1"
    for call in ["insertOne({age: -1})", "findOneAndUpdate({}, {$set: {age: -1}})"]:
        with pytest.raises(Error, match=rule):
            run(f"db.c.{call}")
    assert rule in run("db.c.insert({age: -1})")[0]
    assert "queryPlanner" in run("db.c.explain().mapReduce(function () {}, function () {})")[0]
    assert run("db.currentOp({'command.currentOp': 1}).inprog.length") == ["1"]
    assert run("db.killOp(2 ** 31 - 1).ok") == ["1"]


def test_the_shared_seed_script(shared, secured, tmp_path, capsys):
    script = str(shared / "scripts" / "seed_with_user.js")
    assert main(["shell", str(tmp_path / "w.mapfold"), script]) == 0
    assert capsys.readouterr().out.endswith("has no users or roles\njars: 2\n")
    assert main(["shell", secured, script]) == 0
    assert capsys.readouterr().out == "jars: 2\n"
    with pymongo.MongoClient(secured) as client:
        assert client.pantry.command("dropAllUsersFromDatabase")["n"] == 1
        client.drop_database("pantry")


def test_rules_and_views_in_a_workspace(db, shell_on):
    run = shell_on(db)
    run("""
        db.createCollection("c", {validator: {$jsonSchema: {required: ["age"]}}})
        db.c.insertMany([{age: 4}, {age: 40}])
        db.createView("young", "c", [{$match: {age: {$lt: 9}}}])
    """)
    assert run("show collections\ndb.young.countDocuments()")[-2:] == ["young", "1"]
    with pytest.raises(Error, match="age is required"):
        run("db.c.insertOne({})")


@pytest.mark.parametrize("kind", ["db", "remote"])
def test_a_rejected_password_is_quoted_only_to_a_script_that_asks(request, kind, shell_on):
    db = request.getfixturevalue(kind)
    db.command({"create": "c", "validator": {"password": {"$regex": "^.{12}"}}})
    run, user = shell_on(db), "{password: 'hunter2'}"
    for call in (f"insertOne({user})", f"insertMany([{user}])"):
        with pytest.raises(Error, match="password must match") as caught:
            run(f"db.c.{call}")
        assert "hunter2" not in str(caught.value)
    assert "hunter2" not in run(f"db.c.insert({user})")[0]
    asking = f"try {{ db.c.insertOne({user}) }} catch (e) {{ printjson(e.errInfo) }}"
    assert "consideredValue" in run(asking)[0]
