-- Provenance

-- A reply that departs, by /retry or by expiry, leaves its provenance for as long as an echo names it.
alter table reply_sources
    drop constraint reply_sources_reply_id_fkey,
    add column departed boolean not null default false;
create index on reply_sources (chat_id) where departed;

-- The words that a reply owes to a message which has departed, and so can no longer be compared with it.
create table echoes (
    reply_id bigint not null references messages on delete cascade,
    source_id bigint not null,
    -- The source itself, or the question that it answered, and who wrote that.
    turn bigint not null,
    person_id bigint not null references people,
    -- All of them are in the reply. Empty if it is not known which they are.
    words text[] not null
);
create index on echoes (reply_id);
create index on echoes (source_id);
create index on echoes (person_id);

-- `quoted` named everyone whom any earlier reply had shared a word with. It still says something about those
-- whose own messages are gone.
insert into echoes
select reply_id, 0, 0, p.id, '{}' from reply_sources s join people p on p.id = any(s.quoted)
where (not p.memory_on or not exists (select from messages where author_id = p.id and chat_id = s.chat_id))
and exists (
    select from unnest(s.recent || s.messages) given (id) where not exists (select from messages where id = given.id)
);
alter table reply_sources drop column quoted;

-- Replies up to this id were given an earlier summary than the one that stands here.
alter table segments add column redone_after bigint not null default 0;

-- Hashes of ids and times, never of words. They let a restore and an import know what has been erased.
create table erased (mark bigint primary key);

insert into erased
select hashtextextended('heard ' || c.key || ' ' || seen.platform_id, 0)
from platform_ids seen join chats c on c.id = seen.chat_id where message_id is null
and not exists (select from memories where chat_id = c.id and command_id = seen.platform_id)
on conflict do nothing;

-- Until this time the person may have erased messages without leaving marks.
alter table people add column unmarked_until timestamptz;
update people set unmarked_until = now() where erasures > 0;

-- What a restore has brought back and must be erased again. With a text, it is reworded instead.
create table owed_erases (kind text not null, id bigint not null, text text);
create index on owed_erases (id);

-- Files

alter table documents
    -- The platform's ids of the file and of the message that carried it, and who sent that.
    add column file_id text not null default '',
    add column sent_as text not null default '',
    add column sender_id bigint references people;
create index on documents (sender_id) where sender_id is not null;

-- A file that was read for a reply is the quoted message's if that has the same one, or names it. Otherwise it is
-- unknown which of the two carried it.
update documents d set (sent_as, sender_id) = (
    select case when question.reply_to is null or quoted.id is not null
            then coalesce((select min(platform_id) from platform_ids where message_id = coalesce(quoted.id, question.id)), '')
            else '' end,
        coalesce(quoted.author_id, question.author_id)
    from messages question left join messages quoted on quoted.id = question.reply_to and quoted.author_id is not null and (
        strpos(quoted.text, '[' || d.name || ']') > 0
        or exists (select from documents where message_id = quoted.id and digest = d.digest)
    )
    where question.id = d.message_id
) where message_id is not null;

-- An unpublished version lasts no longer than the request that is writing it.
alter table document_versions add column request_id bigint references requests on delete cascade;
create index on document_versions (request_id) where request_id is not null;

-- Files and pages that the operator took out of a folder or site, which a sync passes over.
create table removed_origins (origin text not null, root text not null);

-- The messages that an album was sent as, and how much of its text each gave.
create table album_parts (
    message_id bigint not null references messages on delete cascade,
    position integer not null,
    platform_id text not null,
    length integer not null,
    primary key (message_id, position)
);

alter table pieces add column author text;

-- Known to be in the platform's history of the chat, unlike a slash command, so that its absence there means deletion.
alter table platform_ids add column listed boolean not null default false;

-- Places

alter table chats
    -- When the bot was removed from its server or group.
    add column left_at timestamptz,
    -- It counted as open when only View Channel was looked at, and has not been looked at since.
    add column open_in_doubt boolean not null default false;
create index on chats (left_at) include (id) where left_at is not null;
update chats set open_in_doubt = true where open;

-- The bot accounts that have used this data. Where each counts messages its own way, its number keeps them apart.
create table bot_accounts (lane text not null, account text not null, number integer not null, primary key (lane, account));
