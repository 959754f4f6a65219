ALTER TABLE facts ADD COLUMN metadata bytea NOT NULL DEFAULT '';
ALTER TABLE facts ADD COLUMN salience bigint NOT NULL DEFAULT 0;
CREATE INDEX facts_by_salience ON facts (scope, salience, source);

ALTER TABLE statements ADD COLUMN zone bigint NOT NULL DEFAULT 0;

ALTER TABLE sessions ADD COLUMN noticed bigint NOT NULL DEFAULT 0;
CREATE INDEX sessions_unnoticed ON sessions (scope) WHERE noticed < length;
CREATE INDEX sessions_by_time ON sessions (scope, latest, source);

-- SQLite's indexes end in the row's id by themselves.
DROP INDEX sources_by_scope;
CREATE INDEX sources_by_scope ON sources (scope, id);
DROP INDEX turn_parts_by_turn;
CREATE INDEX turn_parts_by_turn ON turn_parts (turn, item);

CREATE TABLE model_cache (
    space bytea NOT NULL,
    name  bytea NOT NULL,
    data  bytea NOT NULL,
    PRIMARY KEY (space, name)
);
