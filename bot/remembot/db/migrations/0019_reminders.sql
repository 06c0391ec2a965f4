create table reminders (
    id bigint generated always as identity primary key,
    person_id bigint not null references people,
    -- Where it arrives. For a draft, where it was asked for.
    chat_id bigint not null references chats,
    -- It is to arrive in private, wherever it was asked for.
    private boolean not null,
    text text not null,
    author_name text not null,
    -- The message that asked for it. Null for a command.
    message_id bigint references messages on delete set null,
    asked_at timestamptz not null,
    -- The time as it was asked for, while the reminder waits for a yes, a zone or a private chat.
    draft jsonb,
    agreed boolean not null,
    -- The next time on the person's clock, and the zone in which `due_at` was reckoned from it. Null for a delay.
    wall timestamp,
    zone text,
    due_at timestamptz,
    repeat jsonb,
    snoozed_until timestamptz,
    -- Null for a draft, and once it has come for the last time. It then stays a while, for its buttons.
    rings_at timestamptz generated always as (least(due_at, snoozed_until)) stored,
    touched_at timestamptz not null default now(),
    -- Left in `erased` when it goes, so that no restore brings it back.
    mark bigint not null default hashtextextended(gen_random_uuid()::text, 0)
);
create index on reminders (rings_at) where rings_at is not null;
create index on reminders (touched_at) where rings_at is null;
create index on reminders (person_id, rings_at);
create index on reminders (chat_id);
create index on reminders (message_id) where message_id is not null;

-- The reminder that this request delivers. Each has at most one on its way.
alter table requests add column reminder_id bigint references reminders on delete cascade;
create unique index on requests (reminder_id) where reminder_id is not null;

alter table reply_sources add column reminders bigint[] not null default '{}';
