"""Giving each piece of a line's output to the step that printed it.

Markers cut the output into sections. Within a section, runs are told apart by each runner's closing line.
"""

import sys
from itertools import pairwise

from msgspec import Struct

from watchfloor.rules.commands.markers import Marker, heading_of
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.quoting import git_subcommand, quotes, quotes_a_log, without_quotations
from watchfloor.rules.commands.runner_table import Runner
from watchfloor.rules.commands.runners import closing_lines, read_result

_SILENT_PROGRAMS = frozenset(": cd pushd popd export set unset sleep true mkdir touch rm cp mv chmod echo".split())
"""They print nothing while all is well, or only a marker."""


_END = sys.maxsize
"""A position past the end of any text."""


class Piece(Struct):
    """What one step printed, and maybe more."""

    text: str
    """It starts with a newline."""
    company: list[Step] = []
    """The other steps that may have printed some of it."""
    disputed: bool = False
    """A verdict in it may be that of another run of the same runner, or one that is quoted from a log."""


class _Section(Struct):
    """The output between two markers."""

    steps: list[int]
    text: str


def split_output(line: Plan, output: str, markers: list[Marker]) -> dict[int, Piece]:
    """A piece for each step that is or may be a check."""
    if len(line.steps) == 1:
        return {0: Piece(output)}
    sections = _sections(line, output, markers)
    _follow_logs(line, sections)
    pieces: dict[int, Piece] = {}
    for section in sections:
        if any(_matters(line.steps[index]) for index in section.steps):
            pieces |= _divide(line, section)
    if len(sections) > 1:
        _add_stray_errors(line, pieces, sections)
    return pieces


def _matters(step: Step) -> bool:
    return step.program.role in ("check", "task", "unknown")


def _prints(step: Step) -> bool:
    part = step.part
    if _matters(step):
        return True
    return not part.fed and not part.hidden and part.name not in _SILENT_PROGRAMS and git_subcommand(part) != "add"


def _sections(line: Plan, output: str, markers: list[Marker]) -> list[_Section]:
    sections = []
    first_step = 0
    position = 0
    for marker in markers:
        if marker.divides:
            sections.append(_Section(list(range(first_step, marker.step)), output[position : marker.start]))
            first_step = marker.step + 1
            position = marker.end
    sections.append(_Section(list(range(first_step, len(line.steps))), output[position:]))
    return [part for section in sections for part in _split_at_headings(line, section)]


def _split_at_headings(line: Plan, section: _Section) -> list[_Section]:
    sections = []
    steps: list[int] = []
    position = 0
    for index in section.steps:
        follows_a_check = any(_matters(line.steps[earlier]) for earlier in steps)
        heading = heading_of(line.steps[index], section.text, position + 1) if follows_a_check else -1
        if heading >= 0:
            sections.append(_Section(steps, section.text[position:heading]))
            steps = []
            position = heading
        steps.append(index)
    return [*sections, _Section(steps, section.text[position:])]


def _follow_logs(line: Plan, sections: list[_Section]) -> None:
    """In `pytest > test.log; echo done; tail test.log`, pytest's output stands in the place of tail's."""
    writers = {path: index for index, step in enumerate(line.steps) if _matters(step) for path in _logs_of(line, index)}
    if not writers:
        return
    homes = {index: section for section in sections for index in section.steps}
    for index, step in enumerate(line.steps):
        writer = next((writers[word] for word in step.part.words if word in writers), index)
        if writer >= index or not quotes(step.part):
            continue
        home = homes[writer]
        section = homes[index]
        section.steps.remove(index)
        if home is not section:
            home.steps.remove(writer)
            section.steps = sorted([*section.steps, writer])
            if not any(_prints(line.steps[other]) for other in home.steps):
                section.text = home.text + section.text
            homes[writer] = section


def _logs_of(line: Plan, index: int) -> list[str]:
    paths = line.steps[index].part.writes
    if line.feeds_next(index) and line.steps[index + 1].part.name == "tee":
        paths = paths + line.steps[index + 1].part.words[-1:]
    return [path for path in paths if path != "/dev/null"]


def _divide(line: Plan, section: _Section) -> dict[int, Piece]:
    printers = [index for index in section.steps if _prints(line.steps[index])]
    text = section.text
    if len(printers) > 1:
        text = without_quotations(text, [line.steps[index].part for index in printers])

    pieces = {}
    rivals: dict[str, list[int]] = {}
    for index in printers:
        step = line.steps[index]
        if not _matters(step):
            continue
        company = [line.steps[other] for other in printers if other != index]
        pieces[index] = Piece(text, company, disputed=any(quotes_a_log(other.part) for other in company))
        if runner := step.program.runner:
            rivals.setdefault(runner.closing or runner.name, []).append(index)
    if len(printers) > 1:
        for runs in rivals.values():
            pieces |= _divide_runs(line, runs, printers, text)
    return pieces


def _divide_runs(line: Plan, runs: list[int], printers: list[int], text: str) -> dict[int, Piece]:
    """Narrower pieces for these steps, whose runners all end with the same kind of line."""
    steps = [line.steps[index] for index in runs]
    runner = steps[0].program.runner
    assert runner is not None
    others = [index for index in printers if index not in runs]
    imitators = [index for index in others if _may_imitate(line.steps[index])]
    if len(runs) == 1 and (not imitators or runner.many_summaries):
        return {}

    ends = [] if any(step.part.repeated for step in steps) else closing_lines(runner, text)
    before = any(index < runs[0] for index in imitators)
    after = any(index > runs[0] for index in imitators)
    bounds = _bounds(ends, steps, before, after)
    if bounds is None:
        if len(runs) == 1:
            return {}
        return _undivided(line, runs, printers, text, all_closed=len(ends) >= len(runs))

    if not after and len(ends) >= len(runs):
        bounds[-1] = len(text)  # Some list their failures after the summary.
    company = [line.steps[index] for index in others]
    spans = pairwise(bounds)
    return {index: Piece(text[start:end], company) for index, (start, end) in zip(runs, spans, strict=True)}


def _may_imitate(step: Step) -> bool:
    return _matters(step) or quotes(step.part)


def _bounds(ends: list[int], steps: list[Step], before: bool, after: bool) -> list[int] | None:
    """Where the first run starts and where each ends. Others `before` or `after` them may print closing lines too."""
    count = len(steps)
    if len(ends) == count:
        return [0, *ends]
    if len(ends) > count and before != after and not _has_many_summaries(steps[0].program.runner):
        return ends[-count - 1 :] if before else [0, *ends[:count]]
    # In `pytest api && pytest web` the first summary is the first run's, and there may be no second.
    if not ends or before or not is_one_chain(steps):
        return None
    if len(ends) < count:
        return [0, *ends, *[_END] * (count - len(ends))]
    # Only a run that fails closes more than once, as cargo does for each target, and no run follows it.
    return None if after or _has_many_summaries(steps[0].program.runner) else [0, *ends[:count]]


def is_one_chain(steps: list[Step]) -> bool:
    """Whether a failure of one of these steps keeps the later ones from running."""
    return len({step.part.chain for step in steps}) == 1 and not any(step.part.piped for step in steps[:-1])


def _has_many_summaries(runner: Runner | None) -> bool:
    return runner is not None and runner.many_summaries


def _undivided(line: Plan, runs: list[int], printers: list[int], text: str, all_closed: bool) -> dict[int, Piece]:
    """Runs that cannot be told apart have the same text. It is beyond dispute only if all of them passed."""
    pieces = {}
    for index in runs:
        runner = line.steps[index].program.runner
        assert runner is not None
        all_passed = all_closed and read_result(runner, text).outcome == "passed"
        company = [line.steps[other] for other in printers if other != index]
        pieces[index] = Piece(text, company, disputed=not all_passed)
    return pieces


def _add_stray_errors(line: Plan, pieces: dict[int, Piece], sections: list[_Section]) -> None:
    """Standard error may be recorded before or after all of standard output, far from the step's markers."""
    for index, piece in pieces.items():
        step = line.steps[index]
        runner = step.program.runner
        if step.part.merged or runner is None or read_result(runner, piece.text).outcome != "unknown":
            continue
        for section in (sections[-1], sections[0]):
            if index in section.steps or any(_could_print(line.steps[other], runner) for other in section.steps):
                continue
            if read_result(runner, section.text).outcome != "unknown":
                piece.text += section.text
                piece.disputed = any(_is_rival(line, other, index) for other in pieces)
                break


def _could_print(step: Step, runner: Runner) -> bool:
    other = step.program.runner
    if other is None:
        return _may_imitate(step)
    return other.family() == runner.family()


def _is_rival(line: Plan, other: int, index: int) -> bool:
    """Whether another step's standard error may be taken for this one's."""
    step = line.steps[other]
    runner = line.steps[index].program.runner
    assert runner is not None
    return other != index and not step.part.merged and _could_print(step, runner)
