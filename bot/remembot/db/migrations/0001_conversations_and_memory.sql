create extension if not exists vector;
create extension if not exists btree_gin;

-- Who and where

create table people (
    id bigint generated always as identity primary key,
    key text not null unique,
    language text,
    anonymous boolean not null default false,
    -- Accounts with the same link are one person.
    link bigint,
    memory_on boolean not null default true,
    -- Has been pointed to /privacy.
    informed boolean not null default false,
    -- Rises with every erase. Work that began before one may not write after it.
    erasures bigint not null default 0,
    -- Nothing sent before this is taken in.
    forgotten_before timestamptz not null default '-infinity'
) with (fillfactor = 80);
create index on people (link) where link is not null;

create table chats (
    id bigint generated always as identity primary key,
    key text not null unique,
    private boolean not null,
    parent text,
    server text,
    open boolean not null default false,
    erasures bigint not null default 0,
    -- The boundary that /new set, as an id and as a time: imports have new ids and old times.
    fresh_after bigint not null default 0,
    fresh_since timestamptz not null default '-infinity'
) with (fillfactor = 80);
create index on chats (server) where server is not null;
create index on chats (parent) where parent is not null;

create table grants (
    key text primary key,
    owner boolean not null default false,
    granted_at timestamptz not null default now()
);

create table claim_codes (digest text primary key);

create table strangers (key text primary key, told_at timestamptz not null default now());

-- The transcript

-- Messages and requests draw on one sequence, so an id also says what came first.
create sequence arrivals;

create table segments (
    id bigint generated always as identity primary key,
    chat_id bigint not null references chats,
    first_id bigint not null,
    first_at timestamptz not null,
    last_at timestamptz not null,
    -- Part of the chat's running summary. Null until written, and again after an erase.
    summary text,
    -- The people whose summary, and whose facts, have been taken from it.
    summarised bigint[] not null default '{}',
    extracted bigint[] not null default '{}',
    -- Null when nothing is left to do.
    due_at timestamptz default now(),
    failures integer not null default 0
);
create index on segments (chat_id, last_at);
create index on segments (due_at) where due_at is not null;

create table messages (
    id bigint primary key default nextval('arrivals'),
    chat_id bigint not null references chats,
    -- Null for the bot.
    author_id bigint references people,
    author_name text not null,
    text text not null,
    -- A reply takes the time of its question, so that (sent_at, turn, id) puts it right after.
    sent_at timestamptz not null,
    answers bigint references messages on delete cascade,
    turn bigint not null generated always as (coalesce(answers, id)) stored,
    reply_to bigint references messages on delete set null,
    forwarded boolean not null default false,
    -- Whether the channel was open when this was said.
    open boolean not null default false,
    -- Said with memory off: never indexed or summarised, and deleted on leaving the window.
    transient boolean not null default false,
    segment_id bigint references segments on delete set null,
    -- Since when it has waited to be put in a segment. Null once it is in one, or if it is not to be.
    waiting_since timestamptz,
    check ((author_id is null) = (answers is not null))
);
create index on messages (chat_id, sent_at, turn, id);
create index on messages (author_id) where author_id is not null;
create unique index on messages (answers) where answers is not null;
create index on messages (reply_to) where reply_to is not null;
create index on messages (segment_id) where segment_id is not null;
create index on messages (chat_id, waiting_since) where waiting_since is not null;
create index on messages (chat_id) where transient;
create index on messages (sent_at) where answers is null;

-- Every id seen on a platform. One without a message was a command or has been erased,
-- and stays so that no redelivery, edit or import brings it back.
create table platform_ids (
    chat_id bigint not null references chats,
    platform_id text not null,
    message_id bigint references messages on delete set null,
    primary key (chat_id, platform_id)
);
create index on platform_ids (message_id) where message_id is not null;

-- What the model was given when it wrote a reply.
create table reply_sources (
    reply_id bigint primary key references messages on delete cascade,
    chat_id bigint not null,
    -- Whose memory it could draw on from outside the chat.
    accounts bigint[] not null,
    recent bigint[] not null,
    segments bigint[] not null,
    messages bigint[] not null,
    memories bigint[] not null
);
create index on reply_sources (chat_id, reply_id);
create index on reply_sources using gin (accounts);

-- Search, derived from the transcript. These repeat the chat and author so that the audience
-- rule applies inside the index.

create table embedders (id integer generated always as identity primary key, name text not null unique);

create table message_terms (
    message_id bigint primary key references messages on delete cascade,
    chat_id bigint not null,
    author_id bigint,
    terms integer[] not null
);
-- Every search reads the whole pending list, so it is kept at its smallest.
create index on message_terms using gin (chat_id, author_id, terms) with (gin_pending_list_limit = 64);

create table message_vectors (
    message_id bigint primary key references messages on delete cascade,
    chat_id bigint not null,
    author_id bigint,
    -- 0 until embedded. The column has no dimension, so that the embedder can change.
    embedder_id integer not null default 0,
    vector halfvec,
    -- One bit a dimension. A search reads these from the index alone, and then the few nearest vectors.
    sketch bit varying generated always as (binary_quantize(vector)) stored
);
create index on message_vectors (chat_id, author_id) include (message_id, embedder_id, sketch);
create index on message_vectors (author_id, chat_id) include (message_id, embedder_id, sketch) where author_id is not null;
create index on message_vectors (embedder_id);

-- Long-term memory. The text lives in LangGraph's `store`; this is what rules and search need.

create table memories (
    id bigint generated by default as identity primary key,
    namespace text not null,
    key text not null,
    person_id bigint not null references people,
    chat_id bigint not null references chats,
    learned_open boolean not null,
    learned_at timestamptz not null,
    -- When the person last said it. Of two facts that disagree, the one said later stands.
    said_at timestamptz not null default now(),
    reach text not null default 'here' check (reach in ('here', 'private', 'everywhere')),
    -- Set for a summary, null for a fact.
    segment_id bigint references segments,
    -- The platform's id of the command that made it, which is in no transcript.
    command_id text,
    importance smallint not null check (importance between 1 and 5),
    -- Always in the prompt, room permitting.
    standing boolean not null,
    requested boolean not null,
    used_at timestamptz not null default now(),
    uses integer not null default 0,
    superseded_by bigint references memories on delete set null,
    -- When to compare it with the person's other facts. Null once that is done, and for a summary.
    reconcile_at timestamptz,
    -- Whether its owner's cap has been checked since it came.
    counted boolean not null default false,
    terms integer[] not null,
    embedder_id integer not null default 0,
    vector halfvec,
    unique (namespace, key),
    foreign key (namespace, key) references store (prefix, key) on delete cascade
);
create index on memories (person_id);
create index on memories (segment_id) where segment_id is not null;
create index on memories (superseded_by) where superseded_by is not null;
create index on memories (embedder_id);
create index on memories (reconcile_at) where reconcile_at is not null;
create index on memories (id) where not counted;
-- The facts that can fade.
create index on memories (used_at)
    where not requested and segment_id is null and reach = 'here' and importance <= 2 and uses < 3;
create index on memories (chat_id, command_id) where command_id is not null;

create table memory_sources (
    memory_id bigint not null references memories on delete cascade,
    message_id bigint not null references messages on delete cascade,
    primary key (memory_id, message_id)
);
create index on memory_sources (message_id);

-- Work

-- A message or command that is owed a reply. Deleted once that is delivered.
create table requests (
    id bigint primary key default nextval('arrivals'),
    chat_id bigint not null references chats,
    person_id bigint not null references people,
    platform_id text not null,
    sent_at timestamptz not null,
    message_id bigint references messages on delete cascade,
    command text,
    argument text not null default '',
    ephemeral boolean not null,
    route jsonb not null,
    reply jsonb,
    posted text[] not null default '{}',
    failures integer not null default 0,
    check ((message_id is null) <> (command is null))
);
create index on requests (message_id);
create index on requests (person_id);
create index on requests (chat_id);

-- A command waiting for /yes.
create table confirmations (
    person_id bigint not null references people,
    chat_id bigint not null references chats,
    id bigint not null,
    command text not null,
    argument text not null,
    sent_at timestamptz not null,
    expires_at timestamptz not null,
    primary key (person_id, chat_id)
);
