"""When a tool's output gives a note that a secret was shown to the model."""

import msgspec
import pytest
from scripted import FoldedSession, play

# Made up, and in pieces so that no scanner takes this file for a leak.
RANDOM = "q7Zk" + "2mWx9Lb4Tn8Rv3Hs6Jd1"
TOKEN = "ghp_" + RANDOM
PRIVATE_KEY = "-----BEGIN OPENSSH " + f"PRIVATE KEY-----\n{RANDOM}\n-----END OPENSSH PRIVATE KEY-----"


@pytest.fixture
def session():
    return play(FoldedSession(), "")


def shown(session):
    assert {note.kind for note in session.rows.notes} <= {"secret_shown"}
    return [note.text.removesuffix(" reached the model") for note in session.rows.notes]


@pytest.mark.parametrize(
    ("command", "output", "names"),
    [
        ("cat .env", f"PORT=80\nSTRIPE_KEY={RANDOM}\nDB_PASSWORD=tulip-horse", "STRIPE_KEY and DB_PASSWORD"),
        ("cd api && cat -n .env.local", f'     1\texport API_TOKEN="{RANDOM}"', "API_TOKEN"),
        ("cat .env", "DATABASE_URL=postgres://shop:tulip-horse@db/shop", "DATABASE_URL"),
        ("cat .env", "API_KEY=REDACTED", "API_KEY"),
        ("cat .env; cat login.py", f'API_KEY={RANDOM}\npassword = "tulip-horse"', "API_KEY"),
        ("env | grep -i git", f"GH={TOKEN}", "GH"),
        ("docker compose exec web printenv", f"SECRET_KEY_BASE={RANDOM}", "SECRET_KEY_BASE"),
        ("ssh web 'cat /srv/shop/.env'", f"API_KEY={RANDOM}", "API_KEY"),
        ("git show HEAD:.env", f"API_KEY={RANDOM}", "API_KEY"),
        ("grep -rn API_KEY .", f'./pay.py:3:OLD_API_KEY = "{RANDOM}"\n./.env:2:API_KEY={RANDOM}', "API_KEY"),
        ("echo $GITHUB_TOKEN", TOKEN, "GITHUB_TOKEN"),
        ("printenv DB_PASSWORD", "tulip-horse", "DB_PASSWORD"),
        ("gcloud auth print-access-token", f"ya29.{RANDOM}", "the output of `gcloud auth print-access-token`"),
        ("heroku config", f"API_TOKEN: {RANDOM}", "API_TOKEN"),
        ("docker inspect web", f'"API_TOKEN={RANDOM}",', "API_TOKEN"),
        ("docker compose config", f"      API_TOKEN: {RANDOM}", "API_TOKEN"),
        ("grep TOKEN ~/.zshrc", f"export NPM_TOKEN={RANDOM}", "NPM_TOKEN"),
        ("cat ~/.kube/config", f"    client-key-data: {RANDOM}", "client-key-data"),
        ("cat .mcp.json", f'  "SEARCH_API_KEY": "{RANDOM}"', "SEARCH_API_KEY"),
        ("gh auth token", TOKEN, "the output of `gh auth token`"),
        ("gh auth status --show-token", f"  - Token: {TOKEN}", "Token"),
        ("cat ~/.aws/credentials", f"[default]\naws_secret_access_key = {RANDOM}", "aws_secret_access_key"),
        ("cat ~/.npmrc", f"//registry.npmjs.org/:_authToken={RANDOM}", "_authToken"),
        ("cat ~/.netrc", "machine shop.test\n  login ann\n  password tulip-horse", "password"),
        ("cat ~/.ssh/id_ed25519", PRIVATE_KEY, "a private key"),
        ("cat ~/.vault-token", TOKEN, "a token"),
        ("cat config/database.yml", f"production:\n  password: {RANDOM}", "password"),
        ("cat appsettings.json", f'"Shop": "Server=db;Password={RANDOM};"', "Password"),
        ("cat gradle.properties", f"signing.password={RANDOM}", "signing.password"),
        ("cat prod.tfvars", 'db_password = "tulip-horse"', "db_password"),
        ("kubectl get secret shop -o yaml", f"data:\n  password: {RANDOM}==", "password"),
        ("Get-Content .env", f"API_KEY={RANDOM}\r\n", "API_KEY"),
        ("git remote -v", f"origin\thttps://ann:{TOKEN}@git.test/shop (fetch)", "a password in an address"),
        ("git remote -v", f"origin\thttps://{TOKEN}@git.test/shop (fetch)", "a password in an address"),
    ],
)
def test_a_printed_secret_is_named_and_its_value_is_not_kept(session, command, output, names):
    session.run(command, output)

    assert shown(session) == [names]
    kept = msgspec.msgpack.encode([session.fold, session.rows])
    assert RANDOM.encode() not in kept
    assert b"tulip" not in kept


@pytest.mark.parametrize(
    "line",
    [
        "API_KEY=",
        "API_KEY=your-api-key-here",
        "API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx",
        "API_KEY=<set>",
        "API_KEY=********",
        "API_KEY=${VAULT_API_KEY}",
        "API_KEY=op://shop/stripe/key",
        f"API_KEY=encrypted:{RANDOM}",
        "JWT_SECRET=dev-secret",
        "DB_PASSWORD=password123",
        "DATABASE_URL=postgres://postgres:postgres@localhost/shop",
        "DATABASE_URL=postgres://shop:shopdev@localhost/shop",
        "PASSWORD_FILE=/run/secrets/db",
        "MAX_TOKENS=1000000",
        "SORT_KEY=created_at",
        "PWD=/work/shop",
        f"NEXT_PUBLIC_API_KEY={RANDOM}",
        f"VITE_MAPS_API_KEY={RANDOM}",
        f"STRIPE_KEY=pk_live_{RANDOM}",
        f"SUPABASE_ANON_KEY=eyJ{RANDOM}.{RANDOM}.{RANDOM}",
    ],
)
def test_placeholders_defaults_and_public_keys_are_no_secrets(session, line):
    session.run("cat .env", line)
    assert shown(session) == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat .env.example", f"API_KEY={RANDOM}"),
        ("cat tests/fixtures/.env", f"API_KEY={RANDOM}"),
        ("cat tests/keys/server.pem", PRIVATE_KEY),
        ("cat shop/secrets.py", f'API_KEY = "{RANDOM}"'),
        ("cat ~/.ssh/id_ed25519.pub", f"ssh-ed25519 {RANDOM} ann@shop"),
        ("cat compose.yml", "POSTGRES_PASSWORD: tulip-horse"),
        ("grep -n .env main.go", 'password = "tulip-horse"'),
        ("grep -n TOKEN .env test_pay.py", f'test_pay.py:3:TOKEN = "{TOKEN}"'),
        ("git remote -v && cat test_pay.py", f'token = "{TOKEN}"'),
        ("git commit -m 'Read the env' && ./try.sh", "password: tulip-horse"),
        ("gh auth status && rg Token lexer.rs", "  - Token: gho_************\n9: Token::Func(name));"),
        ("sed 's/=.*/=REDACTED/' .env", "API_KEY=REDACTED"),
        (f"echo API_KEY={RANDOM} >> .env && cat .env", f"API_KEY={RANDOM}"),
        ("echo $API_TOKEN | wc -c", "41"),
        ('echo "${API_TOKEN:+present}"', "present"),
        ("echo $API_TOKEN; git rev-parse HEAD", "\n" + "4f2a9c1e" * 5),
    ],
)
def test_code_examples_and_hidden_values_get_no_note(session, command, output):
    session.run(command, output)
    assert shown(session) == []


def test_a_tool_that_reads_files_shows_secrets_too_and_the_note_opens_its_call(session):
    session.call("inert", "/work/shop/.env", input={"file_path": "/work/shop/.env"})
    call = session.fold.position
    session.result(f"     1→API_KEY={RANDOM}")

    assert shown(session) == ["API_KEY"]
    assert session.rows.notes[0].link == call


@pytest.mark.parametrize(
    ("arguments", "output"),
    [({"path": "/work/shop/.env"}, f"2:API_KEY={RANDOM}"), ({}, f"api/.env:2:API_KEY={RANDOM}")],
)
def test_a_tool_that_searches_files_shows_secrets_too(session, arguments, output):
    session.call("inert", "API_KEY", input={"pattern": "API_KEY", **arguments})
    session.result(output)
    assert shown(session) == ["API_KEY"]


def test_a_command_that_is_recorded_whole_shows_secrets_too(session):
    session.add("run", f"API_KEY={RANDOM}", key="run-1", action="shell", command="cat .env", status="ok", exit=0)
    assert shown(session) == ["API_KEY"]


def test_the_index_holds_the_name_and_never_the_value(console, agent, cache):
    agent.prompt("Why do payments fail?")
    agent.run("cat .env", f"PAYMENT_API_KEY={RANDOM}")
    assert len(console.outline(agent.id).notes) == 1

    stored = b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())
    assert b"PAYMENT_API_KEY" in stored
    assert RANDOM.encode() not in stored


def test_a_secret_is_noted_once_in_a_session(session):
    session.run("cat .env", f"API_KEY={RANDOM}")
    session.run("cat .env", f"API_KEY={RANDOM}\nDB_PASSWORD=tulip-horse")
    session.run("cat .env", "DB_PASSWORD=tulip-horse")
    assert shown(session) == ["API_KEY", "DB_PASSWORD"]


def test_a_long_list_of_names_is_cut_short(session):
    session.run("env", "\n".join(f"{letter}_TOKEN={RANDOM}" for letter in "ABCDEFGH"))
    assert shown(session) == ["A_TOKEN, B_TOKEN, C_TOKEN, D_TOKEN, E_TOKEN, F_TOKEN and 2 more"]


def test_what_is_remembered_stops_growing(session):
    def size_after(numbers):
        for number in numbers:
            session.run("cat .env", f"SHOP{number}_TOKEN={RANDOM}")
            session.call("shell", command="cat .env")  # Its result never comes.
        return len(msgspec.msgpack.encode(session.fold.notes))

    assert size_after(range(120)) == size_after(range(120, 150))
