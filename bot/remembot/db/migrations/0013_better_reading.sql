alter table passages add anchor text not null default '';

alter table documents
    -- The parts of it that were not read.
    add unread jsonb not null default '[]',
    -- Read by an earlier reader, and so to be read again even if it has not changed.
    add outdated boolean not null default true;
alter table documents alter outdated set default false;
-- With these a server would answer "not modified", and send nothing to read.
update documents set etag = '', modified = '' where url is not null;
