-- Where the operator's documents come from. An upload, and whatever is added in a chat, has no source.
create table sources (
    id bigint generated always as identity primary key,
    kind text not null,
    -- A path or URL, never with a password.
    address text not null,
    query text not null default '',
    -- The name under which the environment holds its credentials.
    login text not null default '',
    -- For documents that are new.
    options jsonb not null,
    -- What its kind notes at the end of one sync, for the next.
    cursor text not null default '',
    -- The operator has asked for a sync ahead of the schedule.
    wanted boolean not null default false,
    -- Null until its first reading has ended, and until then it is not on the schedule.
    tried_at timestamptz,
    synced_at timestamptz,
    error text not null default ''
);
-- Hashed, because an address or query may be too long for an index.
create unique index on sources (hashtextextended(kind || ' ' || address || ' ' || query, 0));

alter table documents add column source_id bigint references sources;
create index on documents (source_id) where source_id is not null;
create index on removed_origins using hash (origin);

create temporary table placed on commit drop as
select id, options, checked_at, coalesce(nullif(root, ''), origin) as address,
    case when url is null and root = '' then 'file' when url is null then 'folder' when root = '' then 'page' else 'site' end as kind
from documents
where chat_id is null and (url is not null or root <> '' or origin ~ '^(/|[A-Za-z]:\\|\\\\)');

insert into sources (kind, address, options, tried_at, synced_at)
select kind, address, mode() within group (order by options), max(checked_at), max(checked_at)
from placed group by kind, address order by min(id);

update documents d set source_id = s.id from placed join sources s using (kind, address) where d.id = placed.id;
