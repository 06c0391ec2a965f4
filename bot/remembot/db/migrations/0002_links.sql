-- The queue through which a chat is answered, for when the bot speaks first.
alter table chats add column lane text;

-- An offer to join two accounts. It needs the code, and then a yes from each.
create table link_offers (
    person_id bigint primary key references people,
    offered_in bigint not null references chats,
    digest text not null unique,
    expires_at timestamptz not null,
    claimant_id bigint references people,
    claimed_in bigint references chats,
    agreed bigint[] not null default '{}'
);
