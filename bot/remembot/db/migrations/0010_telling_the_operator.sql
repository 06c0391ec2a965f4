-- How each process finds the models and the embedder.
alter table processes add column dependencies jsonb not null default '[]';

-- What is failing, since when, and whether the owners know. A row outlives the processes that saw it.
create table troubles (
    name text primary key,
    cause text not null,
    fix text not null,
    since timestamptz not null default now(),
    told boolean not null default false,
    mended_at timestamptz
);

-- Requests that got a notice or nothing instead of an answer. The cause is in our own words.
create table failed_turns (
    request_id bigint primary key,
    chat_id bigint not null references chats on delete cascade,
    person_id bigint not null references people on delete cascade,
    failed_at timestamptz not null default now(),
    reason text not null,
    cause text not null
);
create index on failed_turns (failed_at);

-- The key of the chat in which the bot can reach them alone.
alter table people add column private_chat text;
update people p set private_chat = c.key from chats c
where c.private and c.lane is not null and p.id = coalesce(
    (select id from people where key = c.key),
    (select author_id from messages where chat_id = c.id and author_id is not null order by sent_at desc limit 1)
);

-- The backup folder, as a worker last saw it. `installation` is in each file's name, so that no other's is deleted.
create table backups (
    installation text primary key default left(gen_random_uuid()::text, 8),
    newest text,
    newest_at timestamptz,
    newest_bytes bigint,
    kept integer not null default 0,
    foreign_files integer not null default 0,
    problem text
);
insert into backups default values;

-- What each form that was sent came to, so that sending it again repeats nothing.
create table console_actions (
    digest text primary key,
    session text not null references console_sessions on delete cascade,
    outcome json,
    unseen boolean not null default true
);
alter table console_sessions add column opened_at timestamptz not null default now();
