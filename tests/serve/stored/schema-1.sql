-- A store as the first release wrote it. Never change this: add a file for a new version.
PRAGMA application_id = 1433297250;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE adaptations (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    model TEXT NOT NULL,
    learned INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (source, target, model)
);
INSERT INTO "adaptations" VALUES('en','de','fake',1,X'7B226665727279223A2022426F6F74222C20226C617465223A202273705C753030653474222C202267617465223A2022546F72222C20226F70656E223A20226F6666656E222C20226973223A2022697374222C2022546865223A2022446173227D');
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
INSERT INTO "corrections" VALUES(1,'en','de','The ferry is late','Das Boot ist spät','19e86a74b71ff4b1',0,'2026-12-26T07:14:05Z');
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
    taught INTEGER NOT NULL,
    -- The last for which all of them were.
    swept INTEGER NOT NULL
);
INSERT INTO "documents" VALUES('19e86a74b71ff4b1','page.html','en','de','{}','2026-12-26T07:14:05Z',7,1,1);
CREATE TABLE files (
    document TEXT PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    content BLOB NOT NULL
);
INSERT INTO "files" VALUES('19e86a74b71ff4b1',X'3C703E546865203C623E66657272793C2F623E206973206C6174653C2F703E3C703E4974206973206F70656E3C2F703E3C703E416E206F646420676174653C2F703E3C703E4E6F20666572727920746F6461793C2F703E');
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
    PRIMARY KEY (document, number)
);
INSERT INTO "segments" VALUES('19e86a74b71ff4b1',0,'{"key":"line 1","source":"The <1>ferry</1> is late","tags":[{"hint":"<b>","text":""}],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','The ferry is late','Das <1>Boot</1> ist spät','accepted',1,'{}',0,0,5);
INSERT INTO "segments" VALUES('19e86a74b71ff4b1',1,'{"key":"line 1","source":"It is open","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','It is open','Entwurf','draft',1,'{"risk":0.10000000000000009,"quality":95.0}',0,0,4);
INSERT INTO "segments" VALUES('19e86a74b71ff4b1',2,'{"key":"line 1","source":"An odd gate","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','An odd gate','An odd Tor','machine',0,'{"risk":1.2000000000000002,"quality":60.0,"suspect":[[3,6]]}',0,0,6);
INSERT INTO "segments" VALUES('19e86a74b71ff4b1',3,'{"key":"line 1","source":"No ferry today","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','No ferry today','','waiting',0,'{}',2,0,7);
CREATE INDEX segments_due ON segments (due DESC, document, number) WHERE due > 0;
CREATE INDEX segments_unjudged ON segments (document, number) WHERE unjudged;
CREATE INDEX segments_changed ON segments (document, clock);
CREATE INDEX segments_state ON segments (document, state, due, unjudged);
CREATE INDEX corrections_pair ON corrections (source, target, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('corrections',1);
COMMIT;
