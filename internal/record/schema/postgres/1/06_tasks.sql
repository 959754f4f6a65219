CREATE TABLE tasks (
    scope   bigint NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session bytea NOT NULL,
    state   bytea NOT NULL,
    version bigint NOT NULL,
    updated bigint NOT NULL,
    PRIMARY KEY (scope, session)
);

CREATE TABLE task_checkpoints (
    scope    bigint NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session  bytea NOT NULL,
    name     bytea NOT NULL,
    position bigint NOT NULL,
    state    bytea NOT NULL,
    data     bytea NOT NULL,
    created  bigint NOT NULL,
    PRIMARY KEY (scope, session, name)
);

CREATE FUNCTION session_takes_task() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    DELETE FROM tasks WHERE scope = old.scope AND session = old.name;
    DELETE FROM task_checkpoints WHERE scope = old.scope AND session = old.name;
    RETURN NULL;
END $$;
CREATE TRIGGER session_takes_task AFTER DELETE ON sessions FOR EACH ROW EXECUTE FUNCTION session_takes_task();
