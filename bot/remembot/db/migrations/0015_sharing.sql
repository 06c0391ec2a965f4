-- A server's channels, as its platform last described them.
create table rooms (
    id bigint generated always as identity primary key,
    key text not null unique,
    server text not null,
    name text not null,
    forum boolean not null,
    open boolean not null,
    -- Two channels with the same value are seen by the same people.
    viewers text,
    -- Why it cannot be shared just now.
    obstacle text,
    route jsonb,
    -- When an admin announced that it is shared.
    shared_since timestamptz,
    -- Where its server's range of `shelf` begins. Two servers that have the same only slow each other down.
    first_shelf bigint not null generated always as (abs(hashtext(server)::bigint) << 16) stored
);
create index on rooms (server);
create index on rooms (server) where shared_since is not null;

-- The room that was being shared when the message was stored.
alter table messages add column shared_in bigint;
-- A shelf is one server's day, so that a search can read all its rooms at once, the latest first.
alter table message_terms add column shared_in bigint, add column shelf bigint;
alter table message_vectors add column shared_in bigint, add column shelf bigint;
create index on messages (shared_in, sent_at) where shared_in is not null;
create index on message_terms using gin ((shelf >> 6), terms) with (gin_pending_list_limit = 64) where shelf is not null;
create index on message_vectors (shelf) include (message_id, shared_in, chat_id, author_id, embedder_id, sketch) where shelf is not null;
create index on message_vectors (shared_in) where shared_in is not null;
create index on people (id) where not memory_on;

-- Those of `messages` that are from other chats, by way of sharing.
alter table reply_sources add column borrowed bigint[] not null default '{}';
create index on reply_sources using gin (borrowed) where borrowed <> '{}';

-- The platform's ids of the asker's messages just above, which were read for that turn and never stored.
alter table reply_sources add column glimpsed text[] not null default '{}';
create index on reply_sources using gin (glimpsed) where glimpsed <> '{}';

-- When they last erased something or switched their memory. What they said earlier is not fetched from the platform.
alter table people add column withheld_before timestamptz;
update people set withheld_before = now() where erasures > 0 and (unmarked_until is not null or exists (table erased));

alter table requests
    add column author_name text not null default '',
    -- The keys of the channels that its author may read, for a command that needs them.
    add column readable text[] not null default '{}',
    -- The platform's ids of what its author said just before.
    add column above text[] not null default '{}',
    -- The key of the room whose members its reply tells of sharing or listening.
    add column announces text;

alter table chat_options
    drop constraint chat_options_mode_check,
    add check (mode in ('mention', 'everything', 'threads', 'off')),
    -- For this chat and its threads alone. An old server's first channel has the server's own key.
    add column own_persona text;

-- A room's past that is being read. It lasts as long as the request that does the reading.
create table backfills (
    request_id bigint primary key references requests on delete cascade,
    room text not null unique,
    -- The request whose reply tells the room. Nothing is read until that is delivered.
    announcement bigint not null,
    -- Null unless the room was told that it would be shared.
    shared_in bigint,
    since timestamptz not null,
    -- The platform's id of the command, after which nothing is read.
    until text not null,
    -- The keys of the chats still to read, null until they are listed, and the platform's id reached in the first.
    chats text[],
    reached text,
    kept integer not null default 0,
    skipped integer not null default 0,
    refused integer not null default 0
);

-- Questions that the documents did not answer.
create table gaps (
    message_id bigint primary key references messages on delete cascade,
    marked boolean not null default false
);

create table digests (
    chat_id bigint not null references chats,
    -- The admin who asked for it, in whose zone and language it comes.
    person_id bigint not null references people,
    days integer not null,
    due_at timestamptz not null
);
create index on digests (chat_id);
create index on digests (due_at);

create index on documents (chat_id) where starts_with(origin, 'note:');
