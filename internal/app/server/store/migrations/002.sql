-- Runs never change labels, so their updates still touch no index.
ALTER TABLE vsh_shells ADD COLUMN labels jsonb NOT NULL DEFAULT '{}';
CREATE INDEX vsh_shells_labels ON vsh_shells USING gin (labels jsonb_path_ops) WHERE labels <> '{}';
