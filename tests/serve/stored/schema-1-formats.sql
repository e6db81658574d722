-- A store as the first release wrote it, with files that later readers cut differently.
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
INSERT INTO "corrections" VALUES(1,'en','de','No ferry','Kein Boot','8c58f46f1bc20ab7',2,'2026-12-29T05:43:24Z');
INSERT INTO "corrections" VALUES(2,'en','de','The café is open','Das Café ist offen','e15c8248182f65eb',0,'2026-12-29T05:43:25Z');
INSERT INTO "corrections" VALUES(3,'en','de','The [b]gate[/b] is open','Das [b]Tor[/b] ist auf','3cfc5c239c349ca2',0,'2026-12-29T05:43:26Z');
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
INSERT INTO "documents" VALUES('8c58f46f1bc20ab7','page.html','en','de','{"columns": [], "encoding": "utf-8"}','2026-12-29T05:43:24Z',5,3,3);
INSERT INTO "documents" VALUES('820d76347a3d4b82','wrapped.txt','en','de','{"columns": [], "encoding": "utf-8"}','2026-12-29T05:43:25Z',5,3,3);
INSERT INTO "documents" VALUES('e15c8248182f65eb','table.csv','en','de','{"columns": ["name:German"], "encoding": "cp1252"}','2026-12-29T05:43:25Z',3,3,3);
INSERT INTO "documents" VALUES('3cfc5c239c349ca2','app.json','en','de','{"columns": [], "encoding": "utf-8"}','2026-12-29T05:43:26Z',4,3,3);
CREATE TABLE files (
    document TEXT PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    content BLOB NOT NULL
);
INSERT INTO "files" VALUES('8c58f46f1bc20ab7',X'3C7469746C653E54686520676174653C2F7469746C653E3C703E3C696D67207372633D22612E706E672220616C743D22546865206665727279206973206C617465223E3C2F703E3C703E4974206973206F70656E3C2F703E3C703E4E6F203C623E66657272793C2F623E3C2F703E');
INSERT INTO "files" VALUES('820d76347a3d4b82',X'546865206761746520746F2074686520686172626F7572206973206F70656E20616C6C206461792C20616E6420746865206F6E6C790A6665727279207468617420676F657320746F207468652069736C616E642066726F6D20746865726520696E207468652077696E7465720A6973206C6174652E0A');
INSERT INTO "files" VALUES('e15c8248182f65eb',X'69643B6E616D650A313B54686520636166E9206973206F70656E0A');
INSERT INTO "files" VALUES('3cfc5c239c349ca2',X'7B2261223A2022546865205B625D676174655B2F625D206973206F70656E222C202262223A20226665727279227D');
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
INSERT INTO "segments" VALUES('8c58f46f1bc20ab7',0,'{"key":"line 1","source":"The gate","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','The gate','The Tor','machine',0,'{"risk":0.10000000000000009,"quality":95.0}',0,0,5);
INSERT INTO "segments" VALUES('8c58f46f1bc20ab7',1,'{"key":"line 1","source":"It is open","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','It is open','It ist offen','machine',0,'{"risk":0.15000000000000013,"quality":95.0}',0,0,5);
INSERT INTO "segments" VALUES('8c58f46f1bc20ab7',2,'{"key":"line 1","source":"No <1>ferry</1>","tags":[{"hint":"<b>","text":""}],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','No ferry','Kein <1>Boot</1>','accepted',1,'{}',0,0,3);
INSERT INTO "segments" VALUES('820d76347a3d4b82',0,'{"key":"line 1","source":"The gate to the harbour is open all day, and the only","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','The gate to the harbour is open all day, and the only','The Tor to the harbour ist offen all day, and the only','machine',0,'{"risk":0.6000000000000005,"quality":95.0}',0,0,5);
INSERT INTO "segments" VALUES('820d76347a3d4b82',1,'{"key":"line 2","source":"ferry that goes to the island from there in the winter","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','ferry that goes to the island from there in the winter','Schiff, das im Winter zur Insel fährt,','draft',1,'{"risk":0.4500000000000004,"quality":95.0}',0,0,4);
INSERT INTO "segments" VALUES('820d76347a3d4b82',2,'{"key":"line 3","source":"is late.","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":true,"syntax":null,"count":null}','is late.','ist spät.','machine',0,'{"risk":0.10000000000000009,"quality":95.0}',0,0,5);
INSERT INTO "segments" VALUES('e15c8248182f65eb',0,'{"key":"C2","source":"The café is open","tags":[],"note":"name","translation":null,"reviewed":false,"flags":[],"running":false,"syntax":null,"count":null}','The café is open','Das Café ist offen','accepted',1,'{}',0,0,3);
INSERT INTO "segments" VALUES('3cfc5c239c349ca2',0,'{"key":"a","source":"The [b]gate[/b] is open","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":false,"syntax":"","count":null}','The [b]gate[/b] is open','Das [b]Tor[/b] ist auf','accepted',1,'{}',0,0,3);
INSERT INTO "segments" VALUES('3cfc5c239c349ca2',1,'{"key":"b","source":"ferry","tags":[],"note":"","translation":null,"reviewed":false,"flags":[],"running":false,"syntax":"","count":null}','ferry','Fähre','machine',0,'{"risk":0.050000000000000044,"quality":95.0}',0,0,4);
CREATE INDEX segments_due ON segments (due DESC, document, number) WHERE due > 0;
CREATE INDEX segments_unjudged ON segments (document, number) WHERE unjudged;
CREATE INDEX segments_changed ON segments (document, clock);
CREATE INDEX segments_state ON segments (document, state, due, unjudged);
CREATE INDEX corrections_pair ON corrections (source, target, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('corrections',3);
COMMIT;
