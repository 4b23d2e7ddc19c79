"""CSV that a spreadsheet will not run."""

import csv
import io

from watchfloor.demo.transcripts import ClaudeWriter


def test_csv_cells_are_never_formulas(client, home):
    for prompt in ("=1+1", "@SUM(A1)", "-2", 'a, "b"'):
        ClaudeWriter(home).prompt(prompt)

    text = client.get("/api/sessions?format=csv").content.decode("utf-8-sig")
    goals = [row["goal"] for row in csv.DictReader(io.StringIO(text))]
    assert sorted(goals) == ["'-2", "'=1+1", "'@SUM(A1)", 'a, "b"']
