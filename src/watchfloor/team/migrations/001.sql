CREATE TABLE machines (
    name text PRIMARY KEY,
    owner name NOT NULL DEFAULT current_user,
    seen_at timestamptz NOT NULL DEFAULT now(),
    skew double precision NOT NULL DEFAULT 0,  -- Seconds by which the database's clock is ahead of the machine's.
    cards jsonb NOT NULL DEFAULT '[]',
    audited_at timestamptz,
    audit jsonb
);

-- `item` is the row as the API gives it. The other columns repeat what filters and sorts use.
CREATE TABLE sessions (
    machine text NOT NULL REFERENCES machines ON DELETE CASCADE,
    source text NOT NULL,
    session text COLLATE "C" NOT NULL,
    agent text, project text, branch text,
    subagent boolean NOT NULL,
    state text NOT NULL,
    resting text NOT NULL,  -- The state to show once the machine has gone.
    started_at timestamptz, last_at timestamptz,
    tokens bigint NOT NULL, tool_calls bigint NOT NULL, debt bigint NOT NULL,
    digest text NOT NULL,   -- Of all that was sent for the session, so that it is not sent again.
    item jsonb NOT NULL,
    PRIMARY KEY (session, machine, source)
);
CREATE INDEX ON sessions (last_at DESC NULLS LAST);
CREATE INDEX ON sessions (last_at) INCLUDE (started_at, subagent);
CREATE INDEX ON sessions (machine, last_at DESC NULLS LAST);
CREATE INDEX ON sessions (project, last_at DESC NULLS LAST);
CREATE INDEX ON sessions (branch, last_at DESC NULLS LAST);
CREATE INDEX ON sessions (state, last_at DESC NULLS LAST);
CREATE INDEX ON sessions (state) WHERE state <> resting;
CREATE INDEX ON sessions (tokens DESC);
CREATE INDEX ON sessions (tool_calls DESC);
CREATE INDEX ON sessions (debt DESC, last_at DESC NULLS LAST);

-- How many sessions there are of each sort, so that a list need not count a million rows.
CREATE TABLE tallies (
    machine text NOT NULL REFERENCES machines ON DELETE CASCADE,
    source text, agent text, project text, branch text, subagent boolean, state text, resting text,
    debt bigint,  -- 1 if they have any.
    sessions bigint NOT NULL
);
CREATE INDEX ON tallies (machine);

CREATE TABLE evidence (
    machine text NOT NULL REFERENCES machines ON DELETE CASCADE,
    source text NOT NULL,
    session text COLLATE "C" NOT NULL,
    agent text, project text, branch text,
    at timestamptz, kind text NOT NULL, outcome text, position bigint NOT NULL,
    item jsonb NOT NULL
);
CREATE INDEX ON evidence (session, machine);
CREATE INDEX ON evidence (at DESC NULLS LAST);

CREATE TABLE debt (LIKE evidence INCLUDING INDEXES, FOREIGN KEY (machine) REFERENCES machines ON DELETE CASCADE);

CREATE TABLE usage (
    machine text NOT NULL REFERENCES machines ON DELETE CASCADE,
    source text NOT NULL,
    session text COLLATE "C" NOT NULL,
    agent text, project text, branch text,
    at timestamptz,  -- The start of a quarter of an hour.
    model text NOT NULL, tier integer NOT NULL,
    fresh bigint NOT NULL, out bigint NOT NULL,
    cache_read bigint NOT NULL, cache_write bigint NOT NULL, cache_write_hour bigint NOT NULL
);
CREATE INDEX ON usage (session, machine);
CREATE INDEX ON usage (at);

-- Whoever may read sees all. Whoever may write reaches only the machines that its role registered.
ALTER TABLE machines ENABLE ROW LEVEL SECURITY;
CREATE POLICY anyone_reads ON machines FOR SELECT USING (true);
CREATE POLICY owner_writes ON machines USING (owner = current_user);
DO $$
DECLARE each text;
BEGIN
    FOREACH each IN ARRAY ARRAY['sessions', 'tallies', 'evidence', 'debt', 'usage'] LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', each);
        EXECUTE format('CREATE POLICY anyone_reads ON %I FOR SELECT USING (true)', each);
        EXECUTE format('CREATE POLICY owner_writes ON %I USING (machine IN '
                       '(SELECT name FROM watchfloor.machines WHERE owner = current_user))', each);
    END LOOP;
END $$;
