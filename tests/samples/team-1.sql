-- A pg_dump of schema version 1, with one machine. It never changes: later versions must open it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA watchfloor;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE watchfloor.debt (
    machine text NOT NULL,
    source text NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    agent text,
    project text,
    branch text,
    at timestamp with time zone,
    kind text NOT NULL,
    outcome text,
    "position" bigint NOT NULL,
    item jsonb NOT NULL
);
CREATE TABLE watchfloor.evidence (
    machine text NOT NULL,
    source text NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    agent text,
    project text,
    branch text,
    at timestamp with time zone,
    kind text NOT NULL,
    outcome text,
    "position" bigint NOT NULL,
    item jsonb NOT NULL
);
CREATE TABLE watchfloor.machines (
    name text NOT NULL,
    owner name DEFAULT CURRENT_USER NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    skew double precision DEFAULT 0 NOT NULL,
    cards jsonb DEFAULT '[]'::jsonb NOT NULL,
    audited_at timestamp with time zone,
    audit jsonb
);
CREATE TABLE watchfloor.migrations (
    version integer NOT NULL,
    at timestamp with time zone DEFAULT now()
);
CREATE TABLE watchfloor.sessions (
    machine text NOT NULL,
    source text NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    agent text,
    project text,
    branch text,
    subagent boolean NOT NULL,
    state text NOT NULL,
    resting text NOT NULL,
    started_at timestamp with time zone,
    last_at timestamp with time zone,
    tokens bigint NOT NULL,
    tool_calls bigint NOT NULL,
    debt bigint NOT NULL,
    digest text NOT NULL,
    item jsonb NOT NULL
);
CREATE TABLE watchfloor.tallies (
    machine text NOT NULL,
    source text,
    agent text,
    project text,
    branch text,
    subagent boolean,
    state text,
    resting text,
    debt bigint,
    sessions bigint NOT NULL
);
CREATE TABLE watchfloor.usage (
    machine text NOT NULL,
    source text NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    agent text,
    project text,
    branch text,
    at timestamp with time zone,
    model text NOT NULL,
    tier integer NOT NULL,
    fresh bigint NOT NULL,
    "out" bigint NOT NULL,
    cache_read bigint NOT NULL,
    cache_write bigint NOT NULL,
    cache_write_hour bigint NOT NULL
);
INSERT INTO watchfloor.debt VALUES ('box', 'claude-code', 'first', 'claude-code', 'shop', 'main', '2023-11-14 22:13:23+00', 'failing_check', NULL, 6, '{"seq": 6, "kind": "failing_check", "when": "2023-11-14T22:13:23Z", "title": "Fix the cart", "detail": "pytest -q failed: 1 failed, 2 passed in 0.05s", "origin": "derived", "source": "claude-code", "machine": null, "project": "shop", "session": "first", "position": 6}');
INSERT INTO watchfloor.debt VALUES ('box', 'claude-code', 'first', 'claude-code', 'shop', 'main', '2023-11-14 22:13:25+00', 'unbacked_claim', NULL, 9, '{"seq": 9, "kind": "unbacked_claim", "when": "2023-11-14T22:13:25Z", "title": "Fix the cart", "detail": "“All tests pass.” The last test run failed (1 failed, 2 passed in 0.05s).", "origin": "derived", "source": "claude-code", "machine": null, "project": "shop", "session": "first", "position": 9}');
INSERT INTO watchfloor.evidence VALUES ('box', 'claude-code', 'first', 'claude-code', 'shop', 'main', '2023-11-14 22:13:23+00', 'tests', 'failed', 6, '{"seq": 6, "kind": "tests", "todo": null, "when": "2023-11-14T22:13:23Z", "title": "Fix the cart", "detail": "1 failed, 2 passed in 0.05s", "origin": "derived", "source": "claude-code", "machine": null, "outcome": "failed", "project": "shop", "session": "first", "position": 6, "reference": "pytest -q"}');
INSERT INTO watchfloor.machines VALUES ('box', 'postgres', '2026-12-25 14:49:12.594746+00', 0.00012254714965820312, '[{"cwd": "/work/shop", "debt": 2, "need": "finished", "task": "Fix the cart", "tmux": null, "agent": "claude-code", "basis": {"task": {"why": "the session''s title", "kind": "inferred"}, "activity": {"why": "no turn is open", "kind": "observed"}, "presence": {"why": "it gave a sign in the last 5 minutes; there is no process to check", "kind": "inferred"}, "lifecycle": {"why": "none was declared", "kind": "unknown"}, "ledger_state": {"why": "no end is known", "kind": "inferred"}}, "doing": null, "model": "claude-sonnet-4-5", "branch": "main", "cursor": "claude-code:2343", "parent": null, "source": "claude-code", "machine": null, "project": "shop", "warning": null, "activity": "idle", "presence": "online", "lifecycle": "unknown", "background": false, "last_check": "pytest: 1 failed, 2 passed in 0.05s", "updated_at": "2023-11-14T22:13:25Z", "catching_up": false, "doing_since": "2023-11-14T22:13:25Z", "instance_id": "first", "context_used": 1100, "display_name": "Fix the cart", "last_outcome": "failed", "ledger_state": "live", "context_limit": null, "blocked_reason": null}]', '2026-12-25 14:49:12.611932+00', '{"checked": 1, "mismatches": 0, "unverified": 0}');
INSERT INTO watchfloor.migrations VALUES (1, '2026-12-25 14:49:12.548871+00');
INSERT INTO watchfloor.sessions VALUES ('box', 'claude-code', 'first', 'claude-code', 'shop', 'main', false, 'done', 'done', '2023-11-14 22:13:20+00', '2023-11-14 22:13:25+00', 3330, 2, 2, '94bb0ece54974fdfe7182e4f', '{"id": "first", "cwd": "/work/shop", "debt": 2, "goal": "Fix the cart", "mode": null, "agent": "claude-code", "model": "claude-sonnet-4-5", "state": "done", "title": "Fix the cart", "branch": "main", "events": 6, "origin": "derived", "parent": null, "source": "claude-code", "closure": {"why": ["pytest -q failed: 1 failed, 2 passed in 0.05s", "“All tests pass.” The last test run failed (1 failed, 2 passed in 0.05s)."], "origin": "derived", "reasons": 2, "verified": false}, "last_at": "2023-11-14T22:13:25Z", "machine": null, "pending": null, "project": "shop", "last_seq": 9, "continues": null, "tokens_in": 3300, "started_at": "2023-11-14T22:13:20Z", "tokens_out": 30, "tool_calls": 2, "ended_because": null, "tokens_uncertain": false, "tokens_cache_read": 3000, "tokens_cache_write": 0}');
INSERT INTO watchfloor.tallies VALUES ('box', 'claude-code', 'claude-code', 'shop', 'main', false, 'done', 'done', 1, 1);
INSERT INTO watchfloor.usage VALUES ('box', 'claude-code', 'first', 'claude-code', 'shop', 'main', '2023-11-14 22:00:00+00', 'claude-sonnet-4-5', 0, 300, 30, 3000, 0, 0);
ALTER TABLE ONLY watchfloor.machines
    ADD CONSTRAINT machines_pkey PRIMARY KEY (name);
ALTER TABLE ONLY watchfloor.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY watchfloor.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (session, machine, source);
CREATE INDEX debt_at_idx ON watchfloor.debt USING btree (at DESC NULLS LAST);
CREATE INDEX debt_session_machine_idx ON watchfloor.debt USING btree (session, machine);
CREATE INDEX evidence_at_idx ON watchfloor.evidence USING btree (at DESC NULLS LAST);
CREATE INDEX evidence_session_machine_idx ON watchfloor.evidence USING btree (session, machine);
CREATE INDEX sessions_branch_last_at_idx ON watchfloor.sessions USING btree (branch, last_at DESC NULLS LAST);
CREATE INDEX sessions_debt_last_at_idx ON watchfloor.sessions USING btree (debt DESC, last_at DESC NULLS LAST);
CREATE INDEX sessions_last_at_idx ON watchfloor.sessions USING btree (last_at DESC NULLS LAST);
CREATE INDEX sessions_last_at_started_at_subagent_idx ON watchfloor.sessions USING btree (last_at) INCLUDE (started_at, subagent);
CREATE INDEX sessions_machine_last_at_idx ON watchfloor.sessions USING btree (machine, last_at DESC NULLS LAST);
CREATE INDEX sessions_project_last_at_idx ON watchfloor.sessions USING btree (project, last_at DESC NULLS LAST);
CREATE INDEX sessions_state_idx ON watchfloor.sessions USING btree (state) WHERE (state <> resting);
CREATE INDEX sessions_state_last_at_idx ON watchfloor.sessions USING btree (state, last_at DESC NULLS LAST);
CREATE INDEX sessions_tokens_idx ON watchfloor.sessions USING btree (tokens DESC);
CREATE INDEX sessions_tool_calls_idx ON watchfloor.sessions USING btree (tool_calls DESC);
CREATE INDEX tallies_machine_idx ON watchfloor.tallies USING btree (machine);
CREATE INDEX usage_at_idx ON watchfloor.usage USING btree (at);
CREATE INDEX usage_session_machine_idx ON watchfloor.usage USING btree (session, machine);
ALTER TABLE ONLY watchfloor.debt
    ADD CONSTRAINT debt_machine_fkey FOREIGN KEY (machine) REFERENCES watchfloor.machines(name) ON DELETE CASCADE;
ALTER TABLE ONLY watchfloor.evidence
    ADD CONSTRAINT evidence_machine_fkey FOREIGN KEY (machine) REFERENCES watchfloor.machines(name) ON DELETE CASCADE;
ALTER TABLE ONLY watchfloor.sessions
    ADD CONSTRAINT sessions_machine_fkey FOREIGN KEY (machine) REFERENCES watchfloor.machines(name) ON DELETE CASCADE;
ALTER TABLE ONLY watchfloor.tallies
    ADD CONSTRAINT tallies_machine_fkey FOREIGN KEY (machine) REFERENCES watchfloor.machines(name) ON DELETE CASCADE;
ALTER TABLE ONLY watchfloor.usage
    ADD CONSTRAINT usage_machine_fkey FOREIGN KEY (machine) REFERENCES watchfloor.machines(name) ON DELETE CASCADE;
CREATE POLICY anyone_reads ON watchfloor.debt FOR SELECT USING (true);
CREATE POLICY anyone_reads ON watchfloor.evidence FOR SELECT USING (true);
CREATE POLICY anyone_reads ON watchfloor.machines FOR SELECT USING (true);
CREATE POLICY anyone_reads ON watchfloor.sessions FOR SELECT USING (true);
CREATE POLICY anyone_reads ON watchfloor.tallies FOR SELECT USING (true);
CREATE POLICY anyone_reads ON watchfloor.usage FOR SELECT USING (true);
ALTER TABLE watchfloor.debt ENABLE ROW LEVEL SECURITY;
ALTER TABLE watchfloor.evidence ENABLE ROW LEVEL SECURITY;
ALTER TABLE watchfloor.machines ENABLE ROW LEVEL SECURITY;
CREATE POLICY owner_writes ON watchfloor.debt USING ((machine IN ( SELECT machines.name
   FROM watchfloor.machines
  WHERE (machines.owner = CURRENT_USER))));
CREATE POLICY owner_writes ON watchfloor.evidence USING ((machine IN ( SELECT machines.name
   FROM watchfloor.machines
  WHERE (machines.owner = CURRENT_USER))));
CREATE POLICY owner_writes ON watchfloor.machines USING ((owner = CURRENT_USER));
CREATE POLICY owner_writes ON watchfloor.sessions USING ((machine IN ( SELECT machines.name
   FROM watchfloor.machines
  WHERE (machines.owner = CURRENT_USER))));
CREATE POLICY owner_writes ON watchfloor.tallies USING ((machine IN ( SELECT machines.name
   FROM watchfloor.machines
  WHERE (machines.owner = CURRENT_USER))));
CREATE POLICY owner_writes ON watchfloor.usage USING ((machine IN ( SELECT machines.name
   FROM watchfloor.machines
  WHERE (machines.owner = CURRENT_USER))));
ALTER TABLE watchfloor.sessions ENABLE ROW LEVEL SECURITY;
ALTER TABLE watchfloor.tallies ENABLE ROW LEVEL SECURITY;
ALTER TABLE watchfloor.usage ENABLE ROW LEVEL SECURITY;
