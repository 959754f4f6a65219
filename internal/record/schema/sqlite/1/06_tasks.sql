-- Task state and checkpoints go by a session's name, since they may come before
-- its first turn, which fixes its format.
CREATE TABLE tasks (
    scope   INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session TEXT NOT NULL,
    state   TEXT NOT NULL, -- a memory.TaskState
    version INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    PRIMARY KEY (scope, session)
) STRICT;

CREATE TABLE task_checkpoints (
    scope    INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    session  TEXT NOT NULL,
    name     TEXT NOT NULL,
    position INTEGER NOT NULL,
    state    TEXT NOT NULL,
    data     TEXT NOT NULL,
    created  INTEGER NOT NULL,
    PRIMARY KEY (scope, session, name)
) STRICT;

CREATE TRIGGER session_takes_task AFTER DELETE ON sessions BEGIN
    DELETE FROM tasks WHERE scope = old.scope AND session = old.name;
    DELETE FROM task_checkpoints WHERE scope = old.scope AND session = old.name;
END;

CREATE TRIGGER task_deleted AFTER DELETE ON tasks BEGIN
    UPDATE deletions SET made = made + 1;
END;

CREATE TRIGGER task_checkpoint_deleted AFTER DELETE ON task_checkpoints BEGIN
    UPDATE deletions SET made = made + 1;
END;
