import shlex

import pytest

from watchfloor.rules.commands.programs import classify


def classified(command):
    return classify(shlex.split(command))


@pytest.mark.parametrize(
    ("command", "runner"),
    [
        ("timeout 60 env CI=1 pytest", "pytest"),
        ("uv run --with pytest-cov pytest", "pytest"),
        (".venv/bin/python3.12 -X dev -m pytest", "pytest"),
        ("python manage.py test", "unittest"),
        ("mise exec node@22 -- jest", "jest"),
        ("node node_modules/jest/bin/jest.js", "jest"),
        ("yarn jest", "jest"),
        ("npx eslint@9 .", "eslint"),
        ("rtk cargo test", "cargo test"),
        ("rtk proxy cargo +nightly test", "cargo test"),
        ("mvn -q clean test", "maven test"),
        ("ruff format --check", "prettier"),
        ("git -C shop commit -m push", "git commit"),
        ("docker compose -f ci.yml exec -T web pytest", "pytest"),
        ("docker run --rm -v shop:/work -w /work golang:1.22 go test ./...", "go test"),
        ("doppler run --config ci -- jest", "jest"),
        ("nix develop -c cargo test", "cargo test"),
        ("direnv exec . pytest", "pytest"),
        ("uv tool run ruff check", "ruff"),
        ("go run example.com/cmd/staticcheck@latest ./...", "go vet"),
        ("vendor/bin/sail test", "phpunit"),
        ("mix format --check-formatted", "format check"),
        ("./mvnw clean install", "jvm build"),
        ("mvn test-compile", "jvm build"),
        ("./gradlew clean :app:testDebugUnitTest", "gradle test"),
        ("./gradlew check -x test", "jvm build"),
        ("./gradlew testClasses assembleAndroidTest", "jvm build"),
        ("./gradlew ktlintCheck", "jvm lint"),
    ],
)
def test_a_runner_is_known_however_it_is_started(command, runner):
    assert classified(command).runner.name == runner


@pytest.mark.parametrize(
    ("command", "role"),
    [
        ("env", "harmless"),
        ("npm", "harmless"),
        ("python", "harmless"),
        ("npm ci", "harmless"),
        ("go mod tidy", "harmless"),
        ("go run . test", "harmless"),
        ("git stash push", "harmless"),
        ("jest --watch", "harmless"),
        ("/usr/bin/test -f cart.py", "harmless"),
        ("python -c 'print(1)'", "harmless"),
        ("npm run ci", "task"),
        ("make ci", "task"),
        ("bun run test", "task"),
        ("scripts/test", "task"),
        ("gofmt -w .", "format"),
        ("ruff format .", "format"),
        ("npm run format:write", "format"),
        ("cargo +nightly fmt --all", "format"),
        ("golangci-lint fmt", "format"),
        ("./gradlew spotlessApply", "format"),
        ("gofmt -l .", "harmless"),
        ("tsc -v", "harmless"),
        ("make -n test", "harmless"),
        ("docker exec db psql", "harmless"),
        ("docker compose run tests", "unknown"),
        ("docker run --entrypoint echo shop pytest", "unknown"),
        ("helm upgrade shop", "unknown"),
        ("/tmp/shop-test status", "unknown"),
        ("bun --filter web build", "task"),
        ("./deploy.sh", "unknown"),
        ("testament", "unknown"),
        ("go run ./tools/lint", "unknown"),
        ("python -c 'import pytest; pytest.main()'", "unknown"),
    ],
)
def test_a_command_that_is_no_runner_has_a_role(command, role):
    assert classified(command).role == role


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("make", ("build",)),
        ("tox", ("tests",)),
        ("npm t", ("tests",)),
        ("yarn build", ("build",)),
        ("yarn workspace web test", ("tests",)),
        ("npm run test:types", ("types",)),
        ("npm run format:check", ("lint",)),
        ("npm run lint build", ("lint",)),
        ("make lint vet build MODE=test", ("lint", "build")),
        ("bash run_tests.sh", ("tests",)),
        ("tox -e py311,py312", ("tests",)),
        ("nx run-many -t lint test --parallel", ("lint", "tests")),
        ("cargo xtask test", ("tests",)),
        ("dune runtest", ("tests",)),
        ("ng lint", ("lint",)),
        ("npm run test:watch", ()),
        ("npm run generate:types", ()),
        ("make clean-build", ()),
        ("./setup_test_db.sh", ()),
        ("npm run latest", ()),
        ("npm run rebuild", ()),
    ],
)
def test_the_name_of_a_task_says_what_it_checks(command, kinds):
    assert classified(command).kinds == kinds


@pytest.mark.parametrize(
    ("command", "scope"),
    [
        ("pytest --tb short tests/", ()),
        ("pytest -k", ()),
        ("pytest -q ./api/ -k cart", ("-k=cart", "api")),
        ("go test ./...", ()),
        ("go test -run=Total ./api/...", ("-k=Total", "api")),
        ("cargo test --lib", ("--lib",)),
        ("git commit -m fix cart.py", ()),
        ("npm run-script test:ci", ()),
        ("cargo +nightly test", ()),
        ("python -m unittest discover", ()),
        ("yarn workspaces foreach run test", ()),
        ("mvn clean verify", ()),
        ("./gradlew clean :app:test --tests Cart", ("-k=Cart", "app:test")),
        ("./gradlew integrationTest", ("integrationTest",)),
        ("npm run test:unit", ("test:unit",)),
        ("pnpm --filter web test", ("--filter=web",)),
        ("make test-unit lint", ()),
        ("./test_cart.sh api", ("test_cart.sh", "api")),
    ],
)
def test_a_scope_holds_only_what_limits_the_run(command, scope):
    assert classified(command).scope == scope


@pytest.mark.parametrize("start", ["bash -c", "zsh -lc", "sh -l -c"])
def test_a_shell_gives_up_its_script(start):
    assert classified(f"{start} 'make test'").script == "make test"
