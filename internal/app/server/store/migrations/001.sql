-- Columns that each run updates have no index, and pages keep room, so that updates stay in place.
CREATE TABLE vsh_shells (
    tenant       text COLLATE "C",
    id           text COLLATE "C",
    settings     bytea NOT NULL,
    version      bigint NOT NULL DEFAULT 0,
    bytes        bigint NOT NULL DEFAULT 0,
    reply_bytes  bigint NOT NULL DEFAULT 0,
    created      timestamptz NOT NULL DEFAULT now(),
    updated      timestamptz NOT NULL DEFAULT now(),
    holder       text NOT NULL DEFAULT '',
    leased_until timestamptz NOT NULL DEFAULT '-infinity',
    PRIMARY KEY (tenant, id)
) WITH (fillfactor = 70);

-- A large delta takes several rows.
CREATE TABLE vsh_log (
    tenant  text COLLATE "C",
    id      text COLLATE "C",
    version bigint,
    piece   integer,
    data    bytea NOT NULL,
    PRIMARY KEY (tenant, id, version, piece),
    FOREIGN KEY (tenant, id) REFERENCES vsh_shells ON DELETE CASCADE
);

CREATE TABLE vsh_replies (
    tenant  text COLLATE "C",
    id      text COLLATE "C",
    key     text COLLATE "C",
    data    bytea NOT NULL,
    created timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, id, key),
    FOREIGN KEY (tenant, id) REFERENCES vsh_shells ON DELETE CASCADE
);
CREATE INDEX ON vsh_replies (created);

-- A tenant's usage is the sum of up to 64 rows, so that its commits do not queue for one.
CREATE TABLE vsh_usage (
    tenant text COLLATE "C",
    shard  integer,
    shells bigint NOT NULL,
    bytes  bigint NOT NULL,
    PRIMARY KEY (tenant, shard)
) WITH (fillfactor = 30);

-- Adds to a tenant's usage, or raises VS003 or VS004 if that would pass a quota.
CREATE FUNCTION vsh_charge(_tenant text, _id text, _shells bigint, _bytes bigint, _max_shells bigint, _max_bytes bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    used record;
BEGIN
    SELECT coalesce(sum(shells), 0) AS shells, coalesce(sum(bytes), 0) AS bytes INTO used FROM vsh_usage WHERE tenant = _tenant;
    IF _shells > 0 AND used.shells + _shells > _max_shells THEN
        RAISE SQLSTATE 'VS003';
    ELSIF _bytes > 0 AND used.bytes + _bytes > _max_bytes THEN
        RAISE SQLSTATE 'VS004';
    END IF;
    INSERT INTO vsh_usage AS u VALUES (_tenant, hashtext(_id) & 63, _shells, _bytes)
    ON CONFLICT (tenant, shard) DO UPDATE SET shells = u.shells + _shells, bytes = u.bytes + _bytes;
END $$;

-- Moves a shell to its next version, whose pieces the caller then inserts. It raises VS001 if
-- there is no such shell, and VS002 if another replica has taken it over.
CREATE FUNCTION vsh_advance(_tenant text, _id text, _holder text, _version bigint, _size bigint, _whole boolean, _reply_size bigint, _max_bytes bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    shell record;
BEGIN
    SELECT version, holder, bytes INTO shell FROM vsh_shells WHERE tenant = _tenant AND id = _id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE SQLSTATE 'VS001';
    ELSIF shell.version <> _version OR shell.holder <> _holder THEN
        RAISE SQLSTATE 'VS002';
    ELSIF _whole THEN
        _size := _size - shell.bytes;
        DELETE FROM vsh_log WHERE tenant = _tenant AND id = _id;
    END IF;
    PERFORM vsh_charge(_tenant, _id, 0, _size + _reply_size, 0, _max_bytes);
    UPDATE vsh_shells SET version = version + 1, bytes = bytes + _size, reply_bytes = reply_bytes + _reply_size,
        updated = now(), holder = '', leased_until = '-infinity'
    WHERE tenant = _tenant AND id = _id;
END $$;
