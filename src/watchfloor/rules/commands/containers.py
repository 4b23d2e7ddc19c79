"""The command that `docker exec` and its like start in a container."""

CONTAINER_TOOLS = ("docker", "docker-compose", "podman", "podman-compose")
_TAKES_A_VALUE = frozenset(
    "-e --env --env-file -v --volume --mount -w --workdir -u --user -p --publish --project-name -f --file --name "
    "--network --platform --profile --context -m --memory --cpus --gpus --add-host --cap-add --index".split()
)


def command_in_container(arguments: list[str]) -> list[str] | None:
    """`pytest -q` for `compose exec -T web pytest -q`. None if the arguments name no command."""
    words = _after_options(arguments)
    if words[:1] in (["compose"], ["container"]):
        words = _after_options(words[1:])
    # With an entry point of its own, the image takes the words for arguments. With `-d`, nothing is waited for.
    if words[:1] not in (["exec"], ["run"]) or "--entrypoint" in words or words[1:2] == ["-d"]:
        return None
    container_and_command = _after_options(words[1:])
    return container_and_command[1:] or None


def _after_options(words: list[str]) -> list[str]:
    index = 0
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in _TAKES_A_VALUE else 1
    return words[index:]
