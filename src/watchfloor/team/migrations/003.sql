-- It only adds, so a release that knows an earlier format goes on pushing and viewing.

ALTER TABLE machines
    ADD COLUMN host text,                 -- A hash that stands for the computer and home that last pushed.
    ADD COLUMN host_changed_at timestamptz;  -- When that last differed from the one before.
