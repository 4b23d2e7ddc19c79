-- The index. Any change here, other than to a comment, needs a new VERSION in index/version.py.
--
-- feed       One thing that is read with one cursor: a file, a ledger, a session in a database.
-- rid        The number of a session in this file. Its `id` is the name that its agent gave it.
-- position   An event's place in its session, counted from 1.
-- locator    The number by which a source finds a record again, such as a line's byte offset.
-- tail       A feed's newest records, which may still change: a line that is half written, say. Their rows are
--            provisional: they are stored so that they show at once, and the next read takes them back.
-- held       An agent still has the session open. Only the live scene knows, so where a record leaves a turn open, both
--            what is owed while it goes on and what is owed if the agent has died are stored.
-- own        A fork starts with a copy of another session's history. What follows the copy is its own.
--
-- The `id` of a row in events, replies, turns, rewinds and search holds a rid and a position; see ids.py.
-- Times are seconds since 1970, flags are 0 or 1, and a BLOB other than a cursor is MessagePack.

-- The sources that have rows here. The rows of one that no console has used for a month are deleted.
CREATE TABLE sources (
    id      INTEGER PRIMARY KEY,  -- A hash of its kind, location and version, and of the user's checks.
    used_at REAL NOT NULL,
    sweep   BLOB                  -- The Sweep that `cards --line` last made of it, if it is large.
);

-- How far each feed has been read. A row changes in the same transaction as the rows that were read.
CREATE TABLE feeds (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    source          INTEGER NOT NULL,
    key             TEXT NOT NULL,               -- Stays the same when the records move or are compressed.
    path            TEXT NOT NULL,
    session         TEXT NOT NULL,               -- The session of the events that name none.
    stamp           TEXT NOT NULL,               -- Feed.stamp as it was when read. Empty until read to the end.
    bytes_read      INTEGER NOT NULL DEFAULT 0,
    revision        INTEGER NOT NULL,            -- Changes with every write, so that a rival writer notices.
    unreadable      INTEGER NOT NULL DEFAULT 0,  -- How many records before the cursor could not be read,
    tail_unreadable INTEGER NOT NULL DEFAULT 0,  -- and how many in the tail.
    misshapen       INTEGER NOT NULL DEFAULT 0,  -- How many of both were sound JSON of an unknown shape,
    tail_misshapen  INTEGER NOT NULL DEFAULT 0,  -- and how many of those in the tail.
    cursor          BLOB,                        -- Where to go on. Only the source knows what it means.
    UNIQUE (source, key)
);
CREATE INDEX feeds_misshapen ON feeds (source, misshapen) WHERE misshapen > 0;

-- The records that could not be read. Of very many in one feed, only the first are listed.
CREATE TABLE faults (
    feed     INTEGER NOT NULL,
    in_tail  INTEGER NOT NULL,
    locator  INTEGER,
    reason   TEXT,
    repaired INTEGER            -- It was read after all, once mended.
);
CREATE INDEX faults_by_feed ON faults (feed, in_tail);

-- What lists filter, sort and add up. They scan this table, so what they only show is kept in `summaries`.
CREATE TABLE sessions (
    rid           INTEGER PRIMARY KEY AUTOINCREMENT,
    source        INTEGER NOT NULL,
    feed          INTEGER NOT NULL,
    id            TEXT NOT NULL,
    first_locator INTEGER NOT NULL,            -- Of its first record. It orders the sessions of one ledger.
    version       INTEGER NOT NULL DEFAULT 0,  -- A random number that changes with anything that a list shows of it.

    -- Taken from its summary by `_summary_columns` in write/writer.py.
    listed          INTEGER,  -- There is something to show: a conversation, or a ledger's start event.
    parent          TEXT,     -- For a subagent, the id of the session that started it.
    subagent        INTEGER,  -- An agent started it. Some records do not say which.
    agent           TEXT,
    project_home    TEXT,     -- The folder that tells projects of one name apart. NULL if only the name is known.
    state           TEXT,     -- Its state if it is not held.
    last_at         REAL,
    last_seq        INTEGER,  -- The number that its last timeline row shows.
    events          INTEGER,
    unknown_events  INTEGER,  -- Records of a type that the reader does not know.
    lacks_tokens    INTEGER,  -- Its agent did not record all that it spent.
    title_words     TEXT,     -- The title that its agent or user gave it, if any, spelt as a search spells words.

    -- Where it belongs; see write/belonging.py.
    project          TEXT,  -- The name that it is listed under.
    project_spelling TEXT,  -- That name as its own records spell it,
    caseless_project TEXT,  -- and in lower case. NULL unless its folder is on a drive that ignores case.
    branch           TEXT,  -- The one that it worked on most.
    branches         TEXT,  -- All that it worked on, as a JSON array that starts with that one.

    -- Of its own history only.
    started_at  REAL,
    tool_calls  INTEGER NOT NULL DEFAULT 0,
    replies     INTEGER NOT NULL DEFAULT 0,  -- Rows of `replies` with a model. With none, its tokens are unknown.
    fresh       INTEGER NOT NULL DEFAULT 0,  -- This and the next three are the token sums of those rows.
    out         INTEGER NOT NULL DEFAULT 0,
    cache_read  INTEGER NOT NULL DEFAULT 0,
    cache_write INTEGER NOT NULL DEFAULT 0,

    active_seconds    REAL,                     -- The time that its agent was at work. NULL if that is not known.
    inherited_seconds REAL NOT NULL DEFAULT 0,  -- The part of that which it has copied.

    debt          INTEGER NOT NULL DEFAULT 0,  -- How many items it owes if it is not held,
    held_debt     INTEGER NOT NULL DEFAULT 0,  -- how many if it is,
    recorded_debt INTEGER NOT NULL DEFAULT 0,  -- and how many of either a ledger stated itself.

    -- Where its own history starts; see write/ownership.py.
    last_copied_position INTEGER NOT NULL DEFAULT 0,  -- Up to here its records say themselves that they are a copy.
    first_own_position   INTEGER NOT NULL DEFAULT 0,  -- 0 if nothing is inherited.
    inherited_calls      INTEGER NOT NULL DEFAULT 0,  -- The tool calls before that position.

    -- What the next read takes back.
    settled_position INTEGER NOT NULL DEFAULT 0,  -- Rows past it are provisional, such as a turn that is still open.
    has_tail         INTEGER NOT NULL DEFAULT 0,  -- Some of those rows came from the feed's tail.

    -- A random number that changes if a settled reply does. While it stays, earlier sums of them hold.
    replies_revision INTEGER NOT NULL DEFAULT (random()),

    -- How far its words are in `search`.
    last_row_position INTEGER NOT NULL DEFAULT 0,  -- Of its last row in `events`.
    searched_position INTEGER NOT NULL DEFAULT 0,
    search_revision   INTEGER NOT NULL DEFAULT 0,  -- A random number that changes when searched_position is set back.

    UNIQUE (feed, id)
);
CREATE INDEX sessions_by_id ON sessions (id);
CREATE INDEX sessions_by_parent ON sessions (parent, source, started_at) WHERE parent IS NOT NULL;
CREATE INDEX sessions_by_time ON sessions (source, last_at);
CREATE INDEX sessions_listed ON sessions (last_at, source, subagent) WHERE listed;
CREATE INDEX sessions_by_spelling ON sessions (caseless_project, project_spelling) WHERE caseless_project IS NOT NULL;
CREATE INDEX sessions_with_title ON sessions (title_words) WHERE title_words IS NOT NULL;
CREATE INDEX sessions_lacking_tokens ON sessions (source) WHERE lacks_tokens;
CREATE INDEX sessions_mostly_unknown ON sessions (source, unknown_events) WHERE events < unknown_events * 2;
CREATE INDEX sessions_with_tail ON sessions (feed) WHERE has_tail;
CREATE INDEX sessions_to_search ON sessions (source) WHERE searched_position < last_row_position;

-- What is shown of each session.
CREATE TABLE summaries (
    rid      INTEGER PRIMARY KEY,
    summary  BLOB,    -- A Summary.
    own_goal TEXT,    -- A fork's first own prompt, which stands in for the summary's goal. NULL in other sessions.
    original TEXT,    -- The id of the session whose history it starts with, as far as their replies show.
    closure  BLOB,    -- The derived Closure, if it is not held. One that a ledger stated is in the summary.
    exact    INTEGER, -- Inherited history is marked or absent, so the counts hold without the original.

    -- What it produced together with its subagents; see write/production.py.
    files_changed INTEGER NOT NULL DEFAULT 0,
    lines_added   INTEGER NOT NULL DEFAULT 0,
    lines_removed INTEGER NOT NULL DEFAULT 0,
    last_edit_at  REAL NOT NULL DEFAULT 0,     -- Of the edits that those three count.
    commits       INTEGER NOT NULL DEFAULT 0,
    pull_requests TEXT NOT NULL DEFAULT '[]'   -- Their addresses, as a JSON array.
);

-- What each session last heard of each limit of the user's plan; see store/limits.py.
CREATE TABLE limits (
    rid     INTEGER NOT NULL,
    source  INTEGER NOT NULL,
    agent   TEXT NOT NULL,
    name    TEXT NOT NULL,  -- Empty for the plan's own limit.
    seen_at TEXT NOT NULL,  -- In ISO 8601. Empty if it is not known.
    windows BLOB NOT NULL,  -- A list of PlanLimit.
    PRIMARY KEY (rid, name)
);
CREATE INDEX limits_newest_first ON limits (source, agent, name, seen_at DESC);

-- What the rules remember of each session.
CREATE TABLE folds (
    rid        INTEGER PRIMARY KEY,
    work       BLOB,  -- A Work: the checks and edits from which debt is derived. NULL for a ledger.
    checkpoint BLOB   -- The fold at settled_position, from which the next read goes on. Empty if all is tail.
);

-- The rows of timelines. Their text is read from the records when it is shown.
CREATE TABLE events (
    id      INTEGER PRIMARY KEY,
    kind    TEXT,
    at      REAL,
    locator INTEGER,
    part    INTEGER,  -- Which of its record's events it is.
    call_id INTEGER,  -- For a result, the id of its call. It is shown as a part of the call's row.
    status  TEXT,     -- How a tool ended, or 'asks' on a call that puts a question to the user.
    exit    INTEGER,  -- A command's exit status.
    prompt  TEXT      -- The start of a prompt's text, from which a fork's goal is taken.
);
CREATE INDEX events_by_call ON events (call_id) WHERE call_id IS NOT NULL;

-- The model's replies and their tokens. One whose count grew after it was stored has a further row for the rest.
CREATE TABLE replies (
    id               INTEGER PRIMARY KEY,
    key              INTEGER,  -- A hash of the identity that all copies of the reply share, if it has one.
    at               REAL,
    model            TEXT,     -- NULL in a row that only marks a place which a copy would share, such as a turn's end.
    branch           TEXT,     -- The one that the session was on.
    fresh            INTEGER,  -- Input that was neither read from the cache nor written to it.
    out              INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_hour INTEGER,  -- The part of cache_write that is kept for an hour, which costs more.
    searches         INTEGER,  -- Web searches, which have a fee each.
    speed            TEXT,     -- NULL for the standard one.
    recorded         REAL,     -- Its cost in US dollars, if the agent recorded that.
    is_context       INTEGER   -- Its input is the size of the conversation at one request.
);
CREATE INDEX replies_by_key ON replies (key) WHERE key IS NOT NULL;

-- The replies that have a model, summed; see reply_sums.py. The columns mean what they do in `replies`.
CREATE TABLE reply_sums (
    rid              INTEGER,
    at               REAL,     -- The start of their slot.
    model            TEXT,
    branch           TEXT,
    tier             INTEGER,  -- As in a Spend.
    speed            TEXT,
    replies          INTEGER,  -- How many they are.
    recorded         REAL,
    fresh            INTEGER,
    out              INTEGER,
    cache_read       INTEGER,
    cache_write      INTEGER,
    cache_write_hour INTEGER,
    searches         INTEGER
);
CREATE INDEX reply_sums_by_slot ON reply_sums (rid, at);

-- An agent's own totals of cost; see rules/running_costs.py.
CREATE TABLE running_costs (
    rid      INTEGER,
    position INTEGER,  -- Of the last event before it,
    at       REAL,     -- and that event's time.
    total    BLOB,     -- A RunningCost.
    PRIMARY KEY (rid, position)
) WITHOUT ROWID;

-- Pairs of sessions that hold the same replies. Each pair is listed in both directions.
CREATE TABLE overlaps (
    rid            INTEGER,
    other_rid      INTEGER,
    first_position INTEGER,  -- Where the session `rid` has the first shared reply,
    last_position  INTEGER,  -- and the last.
    -- If the other comes first, this repeats `last_position`, and the rest is the other's precedence. Else all are null.
    copied_until   INTEGER,
    marked_as_copy INTEGER,
    shared_at      REAL,
    went_on_at     REAL,
    other_id       TEXT,
    PRIMARY KEY (rid, other_rid)
) WITHOUT ROWID;
CREATE INDEX overlaps_by_original ON overlaps (rid, copied_until DESC, marked_as_copy, shared_at, went_on_at, other_id)
    WHERE copied_until IS NOT NULL;

CREATE TABLE turns (
    id       INTEGER PRIMARY KEY,  -- Of the position at which the turn ended.
    turn     BLOB,                 -- A TurnRow, with the claims of its closing message.
    may_flag INTEGER               -- A claim is flagged, or a subagent's records could make it so.
);
CREATE INDEX turns_that_may_flag ON turns (id) WHERE may_flag;

-- Where the user took turns back.
CREATE TABLE rewinds (
    id    INTEGER PRIMARY KEY,  -- Of the position at which they did.
    start INTEGER               -- The position of the first prompt that was taken back.
);

-- What was run or produced: test runs, builds, commits and the like.
CREATE TABLE evidence (
    rid      INTEGER,
    position INTEGER,  -- Where it became known, as at a command's result. Rows are taken back by this.
    link     INTEGER,  -- The position of the timeline row that shows it, such as the command's call.
    at       REAL,
    kind     TEXT,
    text     TEXT,     -- The command, or what a ledger refers to.
    outcome  TEXT,
    detail   TEXT,
    todo     TEXT,     -- The item of work that a ledger gave it as evidence for.
    number   INTEGER,  -- The event's number, in a ledger that numbers them.
    recorded INTEGER   -- A ledger stated it. Otherwise our rules derived it.
);
CREATE INDEX evidence_by_position ON evidence (rid, position);
CREATE INDEX evidence_by_time ON evidence (at);

-- What was left owing, with columns as in `evidence`. Derived rows are replaced whenever their session changes.
CREATE TABLE debt (
    rid      INTEGER,
    position INTEGER,
    link     INTEGER,
    at       REAL,
    kind     TEXT,
    text     TEXT,     -- What is owed, in words.
    number   INTEGER,
    recorded INTEGER,
    if_held  INTEGER,  -- 1 if it is owed only while the session is held, 0 if only while it is not. NULL for both.
    need     BLOB      -- The Need: what pass in another session would supersede it. NULL if none can.
);
CREATE INDEX debt_by_position ON debt (rid, position);

-- The checks that passed. Debt is held against them when it is read; see query/superseded.py.
CREATE TABLE passes (
    rid      INTEGER,
    position INTEGER,  -- This and the next are as in `evidence`.
    link     INTEGER,
    at       REAL,     -- When it started.
    project  TEXT,     -- That of its session.
    branch   TEXT,     -- The one that it ran on. Empty if the record does not say.
    run      BLOB      -- The Check, without what differs each time that the same one is run.
);
CREATE INDEX passes_by_position ON passes (rid, position);
CREATE INDEX passes_by_run ON passes (project, branch, run, at);

-- Quiet facts for a reviewer, with columns as in `evidence`.
CREATE TABLE notes (
    rid      INTEGER,
    position INTEGER,
    link     INTEGER,
    kind     TEXT,
    text     TEXT
);
CREATE INDEX notes_by_position ON notes (rid, position);

-- Each change to a path, with columns as in `evidence`. The change itself is read from the records when it is shown.
CREATE TABLE edits (
    rid      INTEGER,
    position INTEGER,
    link     INTEGER,
    at       REAL,
    step     INTEGER,  -- If a command made it, which step of the command line. NULL if a tool did.
    path     TEXT,     -- With forward slashes, and from the root if the session's folder is known.
    how      TEXT,     -- A `How` of rules/produced/edits.py.
    added    BLOB,     -- Not MessagePack: a checksum of four bytes for each line that it adds,
    removed  BLOB      -- and for each that it removes.
);
CREATE INDEX edits_by_position ON edits (rid, position);

-- What the edits of a session and of its subagents come to in each file. Inherited history is left out.
CREATE TABLE files (
    rid     INTEGER,
    path    TEXT,
    name    TEXT,     -- The last part of the path.
    changed INTEGER,  -- 0 if it ends as it began.
    added   INTEGER,  -- This and the next count lines.
    removed INTEGER,
    last_at REAL,     -- When it was last edited.
    net     BLOB,     -- The NetFile, from which the next edit goes on.
    UNIQUE (rid, path)
);
CREATE INDEX files_by_name ON files (name COLLATE NOCASE);

-- The commits that each session made itself, with columns as in `evidence`.
CREATE TABLE commits (
    rid      INTEGER,
    position INTEGER,
    link     INTEGER,
    at       REAL,
    sha      TEXT,     -- NULL if nothing printed it.
    subject  TEXT,
    branch   TEXT,
    folder   TEXT,     -- NULL within the session's folder.
    lookup_only INTEGER  -- The hash finds the session, but is not one more of its commits.
);
CREATE INDEX commits_by_position ON commits (rid, position);
CREATE INDEX commits_by_sha ON commits (sha);

-- The pull requests of each session itself, with columns as in `evidence`.
CREATE TABLE pull_requests (
    rid      INTEGER,
    position INTEGER,
    link     INTEGER,
    at       REAL,
    url      TEXT,
    number   INTEGER
);
CREATE INDEX pull_requests_by_position ON pull_requests (rid, position);
CREATE INDEX pull_requests_by_number ON pull_requests (number);

-- Which rows of `events` have which words. It keeps neither their text nor their order, and so stays small.
CREATE VIRTUAL TABLE search USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = 'ascii');
-- These settings make filling it cheaper: more words are gathered in memory, and segments are merged less often.
INSERT INTO search (search, rank) VALUES ('hashsize', 8000000);
INSERT INTO search (search, rank) VALUES ('automerge', 16);
INSERT INTO search (search, rank) VALUES ('crisismerge', 32);

-- A row cannot be deleted from `search` without its text. The one row here counts those whose session is gone.
CREATE TABLE search_waste (dead_rows INTEGER NOT NULL);
INSERT INTO search_waste VALUES (0);
