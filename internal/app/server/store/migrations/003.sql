-- A large delta or reply is a blob, which is written before the commit that names it. Until then
-- it expires unless more is written. While a row names it, it expires at 'infinity'. At '-infinity'
-- it is dead for good, and anyone may delete its pieces.
CREATE TABLE vsh_blobs (
    name    text COLLATE "C" PRIMARY KEY,
    tenant  text COLLATE "C" NOT NULL,
    id      text COLLATE "C" NOT NULL,
    expires timestamptz NOT NULL DEFAULT now() + interval '10 minutes'
);
CREATE INDEX vsh_blobs_unnamed ON vsh_blobs (expires) WHERE expires < 'infinity';

CREATE TABLE vsh_pieces (
    blob  text COLLATE "C" REFERENCES vsh_blobs ON DELETE CASCADE,
    piece integer,
    data  bytea NOT NULL,
    PRIMARY KEY (blob, piece)
);
-- Compressing gigabytes would take the database's processors from all tenants.
ALTER TABLE vsh_pieces ALTER data SET STORAGE EXTERNAL;

ALTER TABLE vsh_log ADD blob text COLLATE "C" NOT NULL DEFAULT '', ADD blob_size bigint NOT NULL DEFAULT 0;
ALTER TABLE vsh_replies ADD blob text COLLATE "C" NOT NULL DEFAULT '', ADD blob_size bigint NOT NULL DEFAULT 0;

-- A delta that took several rows of the log, or one large one, becomes a blob.
UPDATE vsh_log l SET blob = concat_ws('/', l.id, l.version, l.tenant), blob_size = large.size
FROM (SELECT tenant, id, version, sum(length(data)) AS size FROM vsh_log GROUP BY 1, 2, 3 HAVING sum(length(data)) > 131072) AS large
WHERE (l.tenant, l.id, l.version) = (large.tenant, large.id, large.version);
INSERT INTO vsh_blobs SELECT blob, tenant, id, 'infinity' FROM vsh_log WHERE blob <> '' AND piece = 0;
INSERT INTO vsh_pieces SELECT blob, piece, data FROM vsh_log WHERE blob <> '';
DELETE FROM vsh_log WHERE piece > 0;
UPDATE vsh_log SET data = '' WHERE blob <> '';
ALTER TABLE vsh_log DROP piece, ADD PRIMARY KEY (tenant, id, version);

CREATE FUNCTION vsh_name_blob() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE vsh_blobs SET expires = 'infinity' WHERE name = NEW.blob AND isfinite(expires);
    IF NOT FOUND THEN
        RAISE 'the blob has expired';
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION vsh_drop_blob() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE vsh_blobs SET expires = '-infinity' WHERE name = OLD.blob;
    RETURN NULL;
END $$;

CREATE TRIGGER name_blob AFTER INSERT ON vsh_log FOR EACH ROW WHEN (NEW.blob <> '') EXECUTE FUNCTION vsh_name_blob();
CREATE TRIGGER drop_blob AFTER DELETE ON vsh_log FOR EACH ROW WHEN (OLD.blob <> '') EXECUTE FUNCTION vsh_drop_blob();
CREATE TRIGGER name_blob AFTER INSERT ON vsh_replies FOR EACH ROW WHEN (NEW.blob <> '') EXECUTE FUNCTION vsh_name_blob();
CREATE TRIGGER drop_blob AFTER DELETE ON vsh_replies FOR EACH ROW WHEN (OLD.blob <> '') EXECUTE FUNCTION vsh_drop_blob();
