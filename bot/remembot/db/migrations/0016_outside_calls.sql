-- A call to an outside tool that waits for a yes, is under way, or has a result to answer from.
create table outside_calls (
    id bigint primary key default nextval('arrivals'),
    person_id bigint not null references people,
    question_id bigint not null references messages on delete cascade,
    route jsonb not null,
    tool text not null,
    title text not null,
    arguments json not null,  -- not jsonb, which would reorder what was shown
    swayed boolean not null,
    shown_by bigint,
    shown_before bigint,
    sent_by bigint,
    started boolean not null default false,
    result jsonb,
    expires_at timestamptz not null
);
create index on outside_calls (question_id);

alter table reply_sources add column tools text[] not null default '{}';
