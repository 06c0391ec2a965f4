-- Messages that share the answer to a later one of the same person's.
create table fragments (
    message_id bigint primary key references messages on delete cascade,
    -- That later message. No foreign key: if it is erased unanswered, its job finds the others by this.
    turn bigint not null,
    -- The job that it had, and so its place in the chat's line.
    job bigint not null
);
create index on fragments (turn);

alter table messages
    -- When a forward was first written.
    add column written_at timestamptz,
    -- The characters that it quotes of the message it replies to. Not the words, which are their own author's to erase.
    add column selected int4range;

-- The piece of a paste that was cut at a limit, and so goes on in the next without a gap.
alter table album_parts add column runs_on boolean not null default false;

-- Where the platform keeps the pictures of a person's latest turn that had any, in case it is answered again.
create table pictures (
    id bigint generated always as identity primary key,
    person_id bigint not null references people,
    message_id bigint not null references messages on delete cascade,
    file jsonb not null
);
create index on pictures (person_id);
create index on pictures (message_id);
