"""Git's commits and pushes."""

from watchfloor.rules.commands.runner_table.runner import Runner

_HASH = r"[0-9a-f]{7,40}"

RUNNERS = (
    Runner(
        name="git commit",
        kind="commit",
        commands=["git commit"],
        passed=[
            rf"^\[[^\]\n]{{1,200}} {_HASH}\]",  # [main 4f2a9c1] Fix the cart
            rf"^ok (?:✓ )?{_HASH}$",  # Through rtk: ok ✓ 4f2a9c1
        ],
        failed=[
            r"^nothing (?:added )?to commit",  # nothing to commit, working tree clean
            r"^no changes added to commit",  # no changes added to commit (use "git add" and/or "git commit -a")
            r"^Aborting commit",  # Aborting commit due to empty commit message.
            r"^husky - (?!pre-push)\S+ (?:script|hook) (?:failed|exited)",  # husky - pre-commit script failed (code 1)
            r"^error: (?:pathspec|gpg failed)",  # error: gpg failed to sign the data
            r"^Author identity unknown",
            r"^fatal: failed to write commit object",
            r"^error: Committing is not possible",  # error: Committing is not possible because you have unmerged files.
        ],
        # A hook has refused, if no commit follows.
        complaints=[
            r"^.{1,80}?\.\.\.\.Failed$",  # pre-commit: ruff.....................Failed
            r"^🥊 \S(?!efthook).*",  # lefthook: 🥊 eslint (1.20 seconds)
            r"^✖ +found [1-9]\d* problems",  # commitlint: ✖   found 2 problems, 0 warnings
        ],
        closing=rf"\[[^\]\n]{{1,200}} {_HASH}\]|nothing (?:added )?to commit|no changes added|husky - ",
    ),
    Runner(
        name="git push",
        kind="push",
        commands=["git push"],
        passed=[
            # 1c0ffee..4f2a9c1  main -> main
            rf"^ {{1,3}}(?:[+*] )?(?:{_HASH}\.{{2,3}}{_HASH}|\[new (?:branch|tag)\]) (?!.*-> (?:origin|upstream)/).*",
            r"^Everything up-to-date",
            r"^ok ✓ \S{1,200}$",  # Through rtk: ok ✓ main
            r"^remote: Create a (?:pull|merge) request for",
            r"set up to track",  # branch 'cart' set up to track 'origin/cart'.
        ],
        failed=[
            r"^ ! \[(?:remote )?rejected\].*",  # ! [rejected]        main -> main (fetch first)
            r"^error: failed to push",  # error: failed to push some refs to 'github.com:shop/shop.git'
            r"^husky - pre-push (?:script|hook) (?:failed|exited)",  # husky - pre-push script failed (code 1)
        ],
        complaints=[
            r"^fatal: (?:"
            r"Could not read from remote"  # fatal: Could not read from remote repository.
            r"|unable to access"  # fatal: unable to access 'https://example.com/shop.git/': Could not resolve host
            r"|Authentication failed"  # fatal: Authentication failed for 'https://example.com/shop.git/'
            r"|The current branch"  # fatal: The current branch cart has no upstream branch.
            r"|No configured push"  # fatal: No configured push destination.
            r")",
        ],
        closing=r"To \S+(?:\n [ !*+=-].*)+(?:\nerror: failed to push)?|Everything up-to-date",
    ),
)
