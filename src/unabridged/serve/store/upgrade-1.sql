-- From schema 1 to schema 2. schema.sql explains each column.
ALTER TABLE documents RENAME COLUMN taught TO related_cursor;
ALTER TABLE documents RENAME COLUMN swept TO sweep_cursor;
ALTER TABLE documents ADD COLUMN left_out TEXT;
ALTER TABLE segments ADD COLUMN dismissed TEXT NOT NULL DEFAULT '[]';
ALTER TABLE segments ADD COLUMN writer TEXT NOT NULL DEFAULT '';
ALTER TABLE segments ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;

-- UTF-8 was the default, which gives way to what a file declares.
UPDATE documents SET settings = json_remove(settings, '$.encoding')
WHERE json_extract(settings, '$.encoding') = 'utf-8';
-- Each line of a text file was a segment, even in the middle of a sentence.
UPDATE documents SET settings = json_set(settings, '$.format', 'text') WHERE name LIKE '%.txt';

-- These may reuse a correction that has been forgotten.
UPDATE segments SET due = max(due, 1)
WHERE state = 'machine' AND json_extract(findings, '$.match') = 1;

CREATE TABLE terms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    original TEXT NOT NULL,
    translation TEXT NOT NULL,
    UNIQUE (source, target, original)
);

CREATE TABLE revisions (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (source, target)
);
