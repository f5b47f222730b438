-- A piece is compressed with zstd where that pays, by the server, at the cost of its tenant.
ALTER TABLE vsh_pieces ADD is_packed boolean NOT NULL DEFAULT false;

-- These two do what they did, with one statement each in the usual case.
CREATE OR REPLACE FUNCTION vsh_charge(_tenant text, _id text, _shells bigint, _bytes bigint, _max_shells bigint, _max_bytes bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    used record;
BEGIN
    IF _shells = 0 THEN
        UPDATE vsh_usage SET bytes = bytes + _bytes WHERE tenant = _tenant AND shard = hashtext(_id) & 63
            AND (_bytes <= 0 OR (SELECT sum(bytes) FROM vsh_usage WHERE tenant = _tenant) + _bytes <= _max_bytes);
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;
    SELECT coalesce(sum(shells), 0) AS shells, coalesce(sum(bytes), 0) AS bytes INTO used FROM vsh_usage WHERE tenant = _tenant;
    IF _shells > 0 AND used.shells + _shells > _max_shells THEN
        RAISE SQLSTATE 'VS003';
    ELSIF _bytes > 0 AND used.bytes + _bytes > _max_bytes THEN
        RAISE SQLSTATE 'VS004';
    END IF;
    INSERT INTO vsh_usage AS u VALUES (_tenant, hashtext(_id) & 63, _shells, _bytes)
    ON CONFLICT (tenant, shard) DO UPDATE SET shells = u.shells + _shells, bytes = u.bytes + _bytes;
END $$;

CREATE OR REPLACE FUNCTION vsh_advance(_tenant text, _id text, _holder text, _version bigint, _size bigint, _whole boolean, _reply_size bigint, _max_bytes bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF _whole THEN
        SELECT _size - bytes INTO _size FROM vsh_shells WHERE tenant = _tenant AND id = _id FOR NO KEY UPDATE;
        IF NOT FOUND THEN
            RAISE SQLSTATE 'VS001';
        END IF;
    END IF;
    UPDATE vsh_shells SET version = version + 1, bytes = bytes + _size, reply_bytes = reply_bytes + _reply_size,
        updated = now(), holder = '', leased_until = '-infinity'
    WHERE tenant = _tenant AND id = _id AND version = _version AND holder = _holder;
    IF NOT FOUND THEN
        PERFORM FROM vsh_shells WHERE tenant = _tenant AND id = _id;
        RAISE USING ERRCODE = CASE WHEN FOUND THEN 'VS002' ELSE 'VS001' END;
    END IF;
    IF _whole THEN
        DELETE FROM vsh_log WHERE tenant = _tenant AND id = _id;
    END IF;
    PERFORM vsh_charge(_tenant, _id, 0, _size + _reply_size, 0, _max_bytes);
END $$;
