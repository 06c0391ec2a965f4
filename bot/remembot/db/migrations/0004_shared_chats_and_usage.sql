alter table requests
    add column attachments jsonb not null default '[]',
    add column admin boolean not null default false,
    add column stopped boolean not null default false,
    -- Whether the channel was open when this was sent.
    add column open boolean not null default false;

alter table reply_sources
    add column passages bigint[] not null default '{}',
    add column documents bigint[] not null default '{}',
    -- The people whose words or facts it repeated, at first hand or through earlier replies.
    add column quoted bigint[] not null default '{}';
create index on reply_sources using gin (quoted) where quoted <> '{}';
create index on reply_sources using gin (documents) where documents <> '{}';

-- What admins chose, under the key of a chat, a group or a server. Null leaves it to the level above.
create table chat_options (
    key text primary key,
    mode text check (mode in ('mention', 'everything', 'off')),
    listening boolean,
    persona text
);

-- How many messages a person has sent in their latest minute.
create unlogged table message_rates (key text primary key, minute timestamptz not null, messages integer not null);

create table token_use (
    day date not null,
    person_id bigint not null references people,
    tokens bigint not null,
    primary key (day, person_id)
);

-- Daily token budgets that override the settings: for a user key, for 'person' or for 'total'. 0 is no limit.
create table budgets (key text primary key, tokens bigint not null check (tokens >= 0));

-- Counts for the whole installation.
create table activity (
    hour timestamptz primary key,
    turns bigint not null default 0,
    turn_seconds double precision not null default 0,
    memory_hits bigint not null default 0,
    tokens bigint not null default 0,
    database_bytes bigint
);
