-- Each running `remembot run`, as it last reported itself.
create unlogged table processes (
    id uuid primary key,
    host text not null,
    pid integer not null,
    roles text[] not null,
    address text not null,
    started_at timestamptz not null default now(),
    seen_at timestamptz not null default now(),
    parts jsonb not null
);

-- When recent calls to a platform were made, or are booked, under each of its rate limits.
create unlogged table paces (key text primary key, calls timestamptz[] not null default '{}');

-- Books one call under all the limits. If one that does not queue is full, it books nothing.
-- One statement, so that no lock is held while a busy process gets round to its next step.
create function book_call(
    keys text[], counts integer[], spans float8[], queues boolean[], out booked boolean, out wait float8
) language plpgsql as $$
declare
    moment timestamptz;
begin
    insert into paces (key) select distinct unnest(keys) order by 1
    on conflict (key) do update set key = excluded.key;
    moment := clock_timestamp();
    select greatest(extract(epoch from max(free_at) - moment), 0), coalesce(bool_and(queued or free_at <= moment), true)
    into wait, booked
    from (
        select queued, calls[cardinality(calls) - allowed + 1] + make_interval(secs => span) as free_at
        from unnest(keys, counts, spans, queues) as limits (key, allowed, span, queued) join paces using (key)
    ) as each_limit;
    if booked then
        update paces set calls = calls[greatest(cardinality(calls) - 62, 1):] || (moment + make_interval(secs => wait))
        where key = any(keys);
    end if;
end $$;

-- Pieces of one message, such as an album's files, kept for the moment until the rest has come.
create table pieces (
    lane text not null,
    chat text not null,
    id bigint not null,
    payload text not null,
    arrived_at timestamptz not null default now(),
    primary key (lane, chat, id)
);

-- The last thing that an adapter dealt with in each chat, stored or not. A catch-up starts after it.
create table last_heard (
    chat_id bigint primary key references chats on delete cascade,
    platform_id text not null,
    sent_at timestamptz not null
);
create index on last_heard (sent_at);
