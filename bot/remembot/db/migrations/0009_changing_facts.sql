-- An IANA name. Null stands for the installation's.
alter table people add column zone text;

-- Set when a fact is someone else's message that its owner asked to keep. That person's erase reaches it.
alter table memories add column quoted_person bigint references people;
create index on memories (quoted_person) where quoted_person is not null;

-- A remark on health or money. It becomes a fact only if its author says yes.
create table offers (
    id bigint generated always as identity primary key,
    person_id bigint not null references people,
    message_id bigint not null references messages on delete cascade,
    note jsonb not null,
    asked boolean not null default false
);
create index on offers (person_id);
create index on offers (message_id);
create index on offers (id) where not asked;

-- A window's entries now name their author. Each window is read again from the transcript.
delete from checkpoint_blobs;
delete from checkpoints;
