-- It only adds, and every new column may be null, so a release that knows format 1 goes on pushing and viewing.

-- A push locks its machine's row first. Waiting for those here rules out a deadlock with one that is under way.
LOCK TABLE machines IN EXCLUSIVE MODE;

-- `version` stays the format that a release must know, since the first release refuses any number above its own.
ALTER TABLE migrations ADD COLUMN format integer;

CREATE INDEX sessions_by_branches ON sessions USING gin ((item -> 'branches'));
CREATE INDEX sessions_by_cost ON sessions (((item ->> 'cost')::double precision) DESC NULLS LAST);

ALTER TABLE usage
    ADD COLUMN speed text,                 -- Null for the standard one.
    ADD COLUMN searches bigint,
    ADD COLUMN recorded double precision;  -- Dollars, as the agent itself recorded them.

-- Format 1 had no place for these but the model's name, as in `claude-opus-4-6 (fast)`.
UPDATE usage
SET speed = substring(model FROM ' \((fast|flex)\)$'),
    searches = substring(model FROM ' \((\d{1,18}) searches\)$')::bigint,
    model = regexp_replace(model, ' \([^(]*\)$', '')
WHERE model ~ ' \((fast|flex|\d{1,18} searches)\)$';

-- A session's files, commits, pull requests and stretches of work. `branch` is the one on which each came about.
-- It has all the columns of `evidence`, so any policy or grant of that table fits this one.
CREATE TABLE work (
    LIKE evidence,
    key text COLLATE "C",  -- What a filter looks up: a file's name, the start of a hash, a pull request's number.
    -- So these rows go with their session, also when it is replaced by a release that does not know this table.
    FOREIGN KEY (session, machine, source) REFERENCES sessions ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX ON work (session, machine);
CREATE INDEX ON work (key) WHERE key IS NOT NULL;
CREATE INDEX ON work (at) WHERE kind <> 'file';

-- `work` gets the owner, the grants and the row security that `evidence` has now, with an administrator's changes.
DO $$
DECLARE
    model pg_class := (SELECT pg_class FROM pg_class WHERE oid = 'evidence'::regclass);
    each record;
BEGIN
    EXECUTE format('ALTER TABLE work OWNER TO %s', model.relowner::regrole);

    FOR each IN
        SELECT privilege_type, is_grantable, columns,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
        FROM (
            SELECT model.relacl AS granted, '' AS columns
            UNION ALL
            SELECT attacl, format('(%I)', attname) FROM pg_attribute
            WHERE attrelid = model.oid AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = 'work'::regclass)
        ) AS lists, aclexplode(granted)
    LOOP
        EXECUTE format('GRANT %s %s ON work TO %s', each.privilege_type, each.columns, each.role)
            || CASE WHEN each.is_grantable THEN ' WITH GRANT OPTION' ELSE '' END;
    END LOOP;

    IF model.relrowsecurity THEN
        ALTER TABLE work ENABLE ROW LEVEL SECURITY;
    END IF;
    IF model.relforcerowsecurity THEN
        ALTER TABLE work FORCE ROW LEVEL SECURITY;
    END IF;
    FOR each IN SELECT * FROM pg_policies WHERE schemaname = 'watchfloor' AND tablename = 'evidence' LOOP
        EXECUTE format(
            'CREATE POLICY %I ON work AS %s FOR %s TO %s', each.policyname, each.permissive, each.cmd,
            (SELECT string_agg(quote_ident(role), ', ') FROM unnest(each.roles) AS role)
        )
            -- A policy with a subquery names its own table's columns in full.
            || coalesce(' USING (' || regexp_replace(each.qual, '\mevidence\.', 'work.', 'g') || ')', '')
            || coalesce(' WITH CHECK (' || regexp_replace(each.with_check, '\mevidence\.', 'work.', 'g') || ')', '');
    END LOOP;
END $$;
