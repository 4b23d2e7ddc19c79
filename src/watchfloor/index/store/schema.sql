-- An `id` in events, replies, turns and search is the session's rid shifted left by 28, plus the position.

CREATE TABLE sources (id INTEGER PRIMARY KEY, used_at REAL NOT NULL);

CREATE TABLE feeds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    key TEXT NOT NULL,
    path TEXT NOT NULL,
    session TEXT NOT NULL,
    stamp TEXT NOT NULL,                     -- Empty until the feed is read to its end.
    done INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL,               -- Changes with every write, so that a rival writer notices.
    unreadable INTEGER NOT NULL DEFAULT 0,
    tail_unreadable INTEGER NOT NULL DEFAULT 0,
    cursor BLOB,
    UNIQUE (source, key)
);

CREATE TABLE faults (feed INTEGER NOT NULL, tail INTEGER NOT NULL, locator INTEGER, reason TEXT, repaired INTEGER);
CREATE INDEX faults_by_feed ON faults (feed, tail);

-- Narrow, because lists scan it. The counts are the session's own: they leave out what lies before first_own_position.
CREATE TABLE sessions (
    rid INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    feed INTEGER NOT NULL,
    id TEXT NOT NULL,
    place INTEGER NOT NULL,                  -- The locator of its first record.
    listed INTEGER, parent TEXT, agent TEXT, project TEXT, branch TEXT, state TEXT,
    started_at REAL, last_at REAL, last_seq INTEGER,
    events INTEGER, unknown INTEGER, has_limits INTEGER,
    tool_calls INTEGER NOT NULL DEFAULT 0,
    debt INTEGER NOT NULL DEFAULT 0,
    recorded_debt INTEGER NOT NULL DEFAULT 0,
    replies INTEGER NOT NULL DEFAULT 0,
    fresh INTEGER NOT NULL DEFAULT 0, out INTEGER NOT NULL DEFAULT 0,
    cache_read INTEGER NOT NULL DEFAULT 0, cache_write INTEGER NOT NULL DEFAULT 0,
    copied INTEGER NOT NULL DEFAULT 0,
    first_own_position INTEGER NOT NULL DEFAULT 0,
    inherited_calls INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0,      -- Rows past this position are provisional.
    tail INTEGER NOT NULL DEFAULT 0,         -- Some of those came from records that may yet change.
    last_row INTEGER NOT NULL DEFAULT 0,
    searched INTEGER NOT NULL DEFAULT 0,
    cut INTEGER NOT NULL DEFAULT 0,          -- Changes when timeline rows are taken back.
    version INTEGER NOT NULL DEFAULT 0,      -- Changes with anything that a list shows of it.
    UNIQUE (feed, id)
);
CREATE INDEX sessions_by_id ON sessions (id);
CREATE INDEX sessions_by_parent ON sessions (parent, source, started_at) WHERE parent IS NOT NULL;
CREATE INDEX sessions_by_time ON sessions (source, last_at);
CREATE INDEX sessions_listed ON sessions (last_at, source, parent) WHERE listed;
CREATE INDEX sessions_with_tail ON sessions (feed) WHERE tail;
CREATE INDEX sessions_to_search ON sessions (source) WHERE searched < last_row;

CREATE TABLE summaries (rid INTEGER PRIMARY KEY, summary BLOB, goal TEXT, closure BLOB, exact INTEGER);
CREATE TABLE folds (rid INTEGER PRIMARY KEY, work BLOB, fold BLOB);

CREATE TABLE events (
    id INTEGER PRIMARY KEY, kind TEXT, at REAL, locator INTEGER, part INTEGER,
    link INTEGER,                            -- The id of a result's call.
    status TEXT, exit INTEGER,
    text TEXT                                -- The start of a prompt, from which a fork's goal is taken.
);
CREATE INDEX events_by_link ON events (link) WHERE link IS NOT NULL;

-- A row without a model only marks a place in a history. A reply whose count grew has a second row for the rest.
CREATE TABLE replies (
    id INTEGER PRIMARY KEY, key INTEGER, at REAL, model TEXT,
    fresh INTEGER, out INTEGER, cache_read INTEGER, cache_write INTEGER, cache_write_hour INTEGER
);
CREATE INDEX replies_by_key ON replies (key) WHERE key IS NOT NULL;

-- Pairs of sessions that hold the same replies, in both directions, with the first and last such place in `a`.
CREATE TABLE overlaps (a INTEGER, b INTEGER, first INTEGER, last INTEGER, PRIMARY KEY (a, b)) WITHOUT ROWID;

CREATE TABLE turns (id INTEGER PRIMARY KEY, turn BLOB);

CREATE TABLE evidence (
    rid INTEGER, position INTEGER, link INTEGER, at REAL, kind TEXT, text TEXT,
    outcome TEXT, detail TEXT, todo TEXT, number INTEGER, recorded INTEGER
);
CREATE INDEX evidence_by_position ON evidence (rid, position);
CREATE INDEX evidence_by_time ON evidence (at);

CREATE TABLE debt (
    rid INTEGER, position INTEGER, link INTEGER, at REAL, kind TEXT, text TEXT,
    number INTEGER, recorded INTEGER
);
CREATE INDEX debt_by_position ON debt (rid, position);

-- It holds which rows have which words, and no text. Rows cannot be deleted from it, so `waste` counts the dead.
CREATE VIRTUAL TABLE search USING fts5 (text, content = '', detail = none, columnsize = 0, tokenize = 'ascii');
INSERT INTO search (search, rank) VALUES ('hashsize', 8000000);
INSERT INTO search (search, rank) VALUES ('automerge', 8);
CREATE TABLE waste (rows INTEGER NOT NULL);
INSERT INTO waste VALUES (0);
