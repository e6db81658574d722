CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    -- JSON: how the file was opened.
    settings TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    -- Rises whenever a segment changes, so that a page can ask for what is new.
    clock INTEGER NOT NULL DEFAULT 0,
    -- The last correction for which some of its unreviewed segments were made due again.
    related_cursor INTEGER NOT NULL,
    -- The last for which all of them were.
    sweep_cursor INTEGER NOT NULL,
    -- JSON: the visible text that the file's reader cannot translate.
    -- NULL if the segments are an earlier release's, so that the file must be read again.
    left_out TEXT
);

CREATE TABLE files (
    document TEXT PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    content BLOB NOT NULL
);

CREATE TABLE segments (
    document TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    number INTEGER NOT NULL,
    -- JSON: the segment as the file gave it.
    segment TEXT NOT NULL,
    -- Its source without tags.
    plain TEXT NOT NULL,
    text TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'machine', 'draft', 'accepted')),
    -- How many times a person has saved it. The model's writing does not count.
    version INTEGER NOT NULL DEFAULT 0,
    -- JSON: flags, scores and marks. They describe `text`.
    findings TEXT NOT NULL DEFAULT '{}',
    -- Over 0 while it awaits the model; the highest goes first.
    due INTEGER NOT NULL DEFAULT 0,
    unjudged INTEGER NOT NULL DEFAULT 0,
    clock INTEGER NOT NULL DEFAULT 0,
    -- JSON: the flags that a person has dismissed.
    dismissed TEXT NOT NULL DEFAULT '[]',
    -- Who saved it last, and that writer's number for the edit.
    writer TEXT NOT NULL DEFAULT '',
    sequence INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (document, number)
);
CREATE INDEX segments_due ON segments (due DESC, document, number) WHERE due > 0;
CREATE INDEX segments_unjudged ON segments (document, number) WHERE unjudged;
CREATE INDEX segments_changed ON segments (document, clock);
CREATE INDEX segments_state ON segments (document, state, due, unjudged);

-- A correction outlives its document.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    original TEXT NOT NULL,
    translation TEXT NOT NULL,
    document TEXT REFERENCES documents ON DELETE SET NULL,
    number INTEGER,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    UNIQUE (document, number)
);
CREATE INDEX corrections_pair ON corrections (source, target, id);

-- A model's adapted weights, after it learned the pair's corrections up to `learned`.
CREATE TABLE adaptations (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    model TEXT NOT NULL,
    learned INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (source, target, model)
);

-- The glossary of each language pair.
CREATE TABLE terms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    original TEXT NOT NULL,
    translation TEXT NOT NULL,
    UNIQUE (source, target, original)
);

-- Rises when a correction is withdrawn or a term changes. Work that began before is out of date.
CREATE TABLE revisions (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (source, target)
);
