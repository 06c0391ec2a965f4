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
