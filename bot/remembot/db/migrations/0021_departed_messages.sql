-- A message can be deleted or edited on its platform after its row has gone, and what was made of it must follow.
alter table platform_ids add departed_id bigint;
create index on platform_ids (departed_id) where departed_id is not null;
alter table reminders drop constraint reminders_message_id_fkey;
create index on echoes (turn);

-- With `quoted_person`: the message that the fact is a copy of.
alter table memories add quoted_message bigint;
create index on memories (quoted_message) where quoted_message is not null;
